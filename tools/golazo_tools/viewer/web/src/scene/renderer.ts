// The WebGL renderer and the lights, with quality levels, bloom and stereo.

import * as THREE from "three";
import { AnaglyphEffect } from "three/addons/effects/AnaglyphEffect.js";
import { EffectComposer } from "three/addons/postprocessing/EffectComposer.js";
import { OutputPass } from "three/addons/postprocessing/OutputPass.js";
import { RenderPass } from "three/addons/postprocessing/RenderPass.js";
import { UnrealBloomPass } from "three/addons/postprocessing/UnrealBloomPass.js";
import { preferences } from "../preferences";
import { BACKGROUND_COLOR } from "../palette";
import type { FieldGeometry } from "../protocol";
import { buildField, disposeObject } from "./field";
import { screenUniforms } from "./shaders";

/** A camera and the region of the canvas that it renders to, in CSS pixels. */
export interface EyeView {
  camera: THREE.Camera;
  left: number;
  width: number;
  height: number;
}

const DISTANCE_PER_EYE_SEPARATION = 40; // the 1/30 rule of stereoscopy, with less separation

export class SceneRenderer {
  readonly scene = new THREE.Scene();
  readonly renderer: THREE.WebGLRenderer;
  eyeViews: EyeView[] = [];
  private readonly sun = new THREE.DirectionalLight(0xfff6e8, 2.7);
  private readonly stereo = new THREE.StereoCamera();
  private readonly isSoftware: boolean;
  private fieldGroup?: THREE.Group;
  private bloom?: EffectComposer;
  private anaglyph?: AnaglyphEffect;
  private bufferKey = "";

  constructor(private readonly canvas: HTMLCanvasElement) {
    // The bloom's multisampled render target provides the anti-aliasing.
    this.renderer = new THREE.WebGLRenderer({ canvas });
    this.renderer.info.autoReset = false;
    const gl = this.renderer.getContext();
    const debugInfo = gl.getExtension("WEBGL_debug_renderer_info");
    this.isSoftware = /swiftshader|llvmpipe|software/i.test(
      gl.getParameter(debugInfo?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER),
    );
    const sky = new THREE.HemisphereLight(0xe8f0ff, 0x6d7a73, 1.25);
    sky.position.set(0, 0, 1);
    this.sun.shadow.mapSize.setScalar(4096);
    this.sun.shadow.radius = 5;
    this.scene.background = new THREE.Color(BACKGROUND_COLOR);
    this.scene.add(sky, this.sun);
  }

  get isHighQuality(): boolean {
    return preferences.quality === "high" || (preferences.quality !== "low" && !this.isSoftware);
  }

  /** The aspect ratio of one eye's view. */
  get aspect(): number {
    return this.canvas.clientWidth / (preferences.stereo === "side" ? 2 : 1) / this.canvas.clientHeight || 1;
  }

  setField(field: FieldGeometry): void {
    if (this.fieldGroup) disposeObject(this.fieldGroup);
    this.scene.add((this.fieldGroup = buildField(field)));
    const shadowExtent = field.length * 0.68;
    this.sun.position.set(-0.8, -0.12, 1).multiplyScalar(shadowExtent);
    const { camera } = this.sun.shadow;
    Object.assign(camera, {
      left: -shadowExtent,
      right: shadowExtent,
      top: shadowExtent,
      bottom: -shadowExtent,
      near: 0.1,
      far: 3 * shadowExtent,
    });
    camera.updateProjectionMatrix();
  }

  /**
   * Renders the scene with `camera`. `distance` to its target, in metres, is the stereo convergence distance.
   */
  renderScene(camera: THREE.Camera, distance: number): void {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !height) return;
    const mode =
      preferences.stereo === "side" || camera instanceof THREE.PerspectiveCamera ? preferences.stereo : "off";
    this.configureBuffers(width, height, mode);
    this.renderer.info.reset();
    camera.updateMatrixWorld();
    this.eyeViews = [{ camera, left: 0, width, height }];
    screenUniforms.viewSize.value.set(mode === "side" ? width / 2 : width, height);
    if (mode === "side") this.renderSideBySide(camera, distance, width / 2, height);
    else if (this.anaglyph) {
      Object.assign(this.anaglyph, {
        eyeSep: distance / DISTANCE_PER_EYE_SEPARATION,
        planeDistance: distance,
      });
      this.anaglyph.render(this.scene, camera as THREE.PerspectiveCamera);
    } else if (this.bloom) {
      (this.bloom.passes[0] as RenderPass).camera = camera;
      this.bloom.render();
    } else this.renderer.render(this.scene, camera);
  }

  private renderSideBySide(camera: THREE.Camera, distance: number, width: number, height: number): void {
    let cameras = [camera, camera];
    if (camera instanceof THREE.PerspectiveCamera) {
      camera.focus = distance;
      this.stereo.eyeSep = distance / DISTANCE_PER_EYE_SEPARATION;
      this.stereo.update(camera);
      cameras = [this.stereo.cameraL, this.stereo.cameraR];
    }
    this.eyeViews = cameras.map((eyeCamera, index) => ({
      camera: eyeCamera,
      left: index * width,
      width,
      height,
    }));
    for (const eyeView of this.eyeViews) {
      this.renderer.setViewport(eyeView.left, 0, width, height);
      this.renderer.setScissor(eyeView.left, 0, width, height);
      this.renderer.render(this.scene, eyeView.camera);
    }
  }

  /**
   * Allocates the buffers that `width`, `height`, the quality and the stereo `mode` need, if these changed.
   */
  private configureBuffers(width: number, height: number, mode: string): void {
    const pixelRatio = this.isHighQuality ? Math.min(devicePixelRatio, 2) : 1;
    const bufferKey = [width, height, mode, pixelRatio, this.isHighQuality].join();
    if (bufferKey === this.bufferKey) return;
    this.bufferKey = bufferKey;
    screenUniforms.pixelRatio.value = pixelRatio;
    this.renderer.setDrawingBufferSize(width, height, pixelRatio);
    this.renderer.setScissorTest(mode === "side");
    this.renderer.shadowMap.enabled = this.sun.castShadow = this.isHighQuality;
    for (const effect of [this.anaglyph, this.bloom, ...(this.bloom?.passes ?? [])]) effect?.dispose();
    this.anaglyph =
      mode === "anaglyph"
        ? new AnaglyphEffect(this.renderer, width * pixelRatio, height * pixelRatio)
        : undefined;
    this.bloom =
      this.isHighQuality && mode === "off"
        ? this.buildBloom(width * pixelRatio, height * pixelRatio)
        : undefined;
    screenUniforms.isBlendingLinear.value = Boolean(this.bloom ?? this.anaglyph);
  }

  private buildBloom(width: number, height: number): EffectComposer {
    const target = new THREE.WebGLRenderTarget(width, height, { type: THREE.HalfFloatType, samples: 4 });
    const composer = new EffectComposer(this.renderer, target);
    composer.setPixelRatio(1); // the target's size is already in device pixels
    composer.addPass(new RenderPass(this.scene, new THREE.Camera()));
    // A threshold above 1 excludes white from the bloom.
    composer.addPass(new UnrealBloomPass(new THREE.Vector2(width, height), 0.3, 0.3, 1.02));
    composer.addPass(new OutputPass());
    return composer;
  }
}
