// Shaders for unlit shapes with widths in screen pixels. A colour is 24-bit sRGB in one float.

import * as THREE from "three";

export const screenUniforms = {
  viewSize: { value: new THREE.Vector2(1, 1) }, // of one eye's view, in CSS pixels
  pixelRatio: { value: 1 },
  isBlendingLinear: { value: false }, // true for a render target; the canvas blends sRGB values
};

const COMMON_GLSL = /* glsl */ `
  uniform vec2 viewSize;
  uniform float pixelRatio;
  attribute vec2 style; // colour, and width or alpha
  varying vec4 vertexColor;
  vec4 decodeColor(float rgb, float alpha) {
    int bits = int(rgb);
    return sRGBTransferEOTF(vec4(vec3(bits >> 16, (bits >> 8) & 255, bits & 255) / 255.0, alpha));
  }
  vec4 projectPoint(vec3 point) { return projectionMatrix * modelViewMatrix * vec4(point, 1.0); }
`;

// position.x selects the end and position.y the side. An end behind the camera is clipped to the near plane.
const STROKE_GLSL = /* glsl */ `
  void drawStroke(vec3 from, vec3 to) {
    vec4 a = projectPoint(from), b = projectPoint(to);
    float nearDistanceA = a.z + a.w, nearDistanceB = b.z + b.w;
    if (nearDistanceA < 0.0 && nearDistanceB > 0.0)
      a = mix(a, b, nearDistanceA / (nearDistanceA - nearDistanceB));
    if (nearDistanceB < 0.0 && nearDistanceA > 0.0)
      b = mix(b, a, nearDistanceB / (nearDistanceB - nearDistanceA));
    vec2 direction = normalize((b.xy / b.w - a.xy / a.w) * viewSize + 1e-9);
    vec2 offset = vec2(-direction.y, direction.x) * position.y + direction * (position.x - 0.5);
    gl_Position = position.x < 0.5 ? a : b;
    gl_Position.xy += offset * clamp(style.y, 1.0, 64.0) / viewSize * gl_Position.w;
    vertexColor = decodeColor(style.x, 1.0);
  }
`;

// Linear blending brightens light polygons and weakens dark ones. This returns the colour and alpha whose
// linear blend over the grass equals the sRGB blend, so that every quality level has the same contrast.
const BLEND_CORRECTION_GLSL = /* glsl */ `
  uniform bool isBlendingLinear;
  const vec4 GRASS_SRGB = vec4(0.13, 0.38, 0.22, 1.0);
  vec4 correctBlending(vec4 color) {
    if (!isBlendingLinear || color.a == 0.0) return color;
    float alpha = 1.0 - pow(1.0 - color.a, 2.2);
    vec3 expected = sRGBTransferEOTF(mix(GRASS_SRGB, sRGBTransferOETF(color), color.a)).rgb;
    return vec4(max(expected - (1.0 - alpha) * sRGBTransferEOTF(GRASS_SRGB).rgb, 0.0) / alpha, alpha);
  }
`;

const VERTEX_SHADERS = {
  lines: `${STROKE_GLSL} attribute vec3 from, to; void main() { drawStroke(from, to); }`,
  // position.z is the segment's start as a fraction of the circle.
  circles: `${STROKE_GLSL} attribute vec4 sphere;
    vec3 getCirclePoint(float fraction) {
      return sphere.xyz + sphere.w * vec3(cos(6.2831853 * fraction), sin(6.2831853 * fraction), 0.0); }
    void main() { drawStroke(getCirclePoint(position.z), getCirclePoint(position.z + 1.0 / SEGMENTS)); }`,
  spheres: `attribute vec4 sphere;
    void main() {
      gl_Position = projectPoint(sphere.xyz + sphere.w * position);
      vertexColor = decodeColor(style.x, 1.0); }`,
  points: `void main() {
    gl_Position = projectPoint(position);
    gl_PointSize = clamp(style.y, 1.0, 64.0) * pixelRatio;
    vertexColor = decodeColor(style.x, 1.0); }`,
  triangles: `${BLEND_CORRECTION_GLSL} void main() {
    gl_Position = projectPoint(position);
    vertexColor = correctBlending(decodeColor(style.x, style.y / 255.0)); }`,
};

export const CIRCLE_SEGMENTS = 32;

export function createShapeMaterial(kind: keyof typeof VERTEX_SHADERS): THREE.ShaderMaterial {
  const discardOutsideDisc = kind === "points" ? "if (length(gl_PointCoord - 0.5) > 0.5) discard;" : "";
  return new THREE.ShaderMaterial({
    uniforms: screenUniforms,
    defines: { SEGMENTS: CIRCLE_SEGMENTS.toFixed(1) },
    vertexShader: `#include <colorspace_pars_fragment>\n${COMMON_GLSL}${VERTEX_SHADERS[kind]}`,
    fragmentShader: `varying vec4 vertexColor;
      void main() { ${discardOutsideDisc} gl_FragColor = vertexColor;\n#include <colorspace_fragment>\n}`,
    side: THREE.DoubleSide,
    forceSinglePass: true,
    transparent: true,
    depthWrite: kind === "spheres",
  });
}
