// Builds the field's meshes: carpet, lines, goals and boundary boards.

import * as THREE from "three";
import type { FieldGeometry } from "../protocol";

const STRIPE_COUNT = 12;
const GLOW_COLOR = new THREE.Color(0.25, 1.7, 1.3); // components above 1 trigger the bloom effect

export function buildField(field: FieldGeometry): THREE.Group {
  const halfX = field.length / 2 + field.margin[0];
  const halfY = field.width / 2 + field.margin[1];
  const group = new THREE.Group();
  group.add(
    buildCarpet(field, halfX, halfY),
    buildMarkings(field),
    buildBoards(halfX, halfY, field.length / 120),
  );
  for (const angle of field.goal ? [0, Math.PI] : [])
    group.add(
      buildGoal(field)
        .rotateZ(angle)
        .translateX(field.length / 2),
    );
  return group;
}

export function disposeObject(root: THREE.Object3D): void {
  root.removeFromParent();
  root.traverse((object) => {
    if (object instanceof THREE.Mesh || object instanceof THREE.LineSegments) {
      object.geometry.dispose();
      object.material.map?.dispose();
      object.material.dispose();
    }
  });
}

/** Returns a mesh that renders first and writes no depth, which prevents z-fighting at z = 0. */
function buildGroundMesh(
  geometry: THREE.BufferGeometry,
  materialParameters: THREE.MeshLambertMaterialParameters,
  renderOrder: number,
): THREE.Mesh {
  const mesh = new THREE.Mesh(
    geometry,
    new THREE.MeshLambertMaterial({ ...materialParameters, depthWrite: false }),
  );
  mesh.renderOrder = renderOrder;
  mesh.receiveShadow = true;
  return mesh;
}

function buildCarpet(field: FieldGeometry, halfX: number, halfY: number): THREE.Mesh {
  const canvas = new OffscreenCanvas(1024, 768);
  const context = canvas.getContext("2d")!;
  context.setTransform(512 / halfX, 0, 0, 384 / halfY, 512, 384);
  const stripeWidth = field.length / STRIPE_COUNT;
  for (let index = -STRIPE_COUNT; index < STRIPE_COUNT; index++) {
    context.fillStyle = index % 2 ? "#1f7a45" : "#1b6f3f";
    context.fillRect(index * stripeWidth, -halfY, stripeWidth * 1.01, 2 * halfY);
  }
  const vignette = context.createRadialGradient(0, 0, halfY / 2, 0, 0, Math.hypot(halfX, halfY));
  vignette.addColorStop(0, "#00140a00");
  vignette.addColorStop(1, "#00140a70");
  context.fillStyle = vignette;
  context.fillRect(-halfX, -halfY, 2 * halfX, 2 * halfY);
  const map = new THREE.CanvasTexture(canvas);
  map.colorSpace = THREE.SRGBColorSpace;
  return buildGroundMesh(new THREE.PlaneGeometry(2 * halfX, 2 * halfY), { map }, -3);
}

function buildMarkings(field: FieldGeometry): THREE.Mesh {
  const corners: number[] = [];
  const halfWidth = field.line_width / 2;
  for (const line of field.lines) {
    for (let index = 1; index < line.length; index++) {
      const [[ax, ay], [bx, by]] = [line[index - 1], line[index]];
      const scale = halfWidth / (Math.hypot(bx - ax, by - ay) || 1);
      const [dx, dy] = [(bx - ax) * scale, (by - ay) * scale];
      const quad = [
        [ax - dx + dy, ay - dy - dx],
        [bx + dx + dy, by + dy - dx],
        [bx + dx - dy, by + dy + dx],
        [ax - dx - dy, ay - dy + dx],
      ];
      for (const corner of [0, 1, 2, 0, 2, 3]) corners.push(...quad[corner], 0);
    }
  }
  const geometry = new THREE.BufferGeometry().setAttribute(
    "position",
    new THREE.Float32BufferAttribute(corners, 3),
  );
  geometry.computeVertexNormals();
  const mesh = buildGroundMesh(geometry, { color: 0xe6eee8 }, -2);
  // A distant line is thinner than a pixel and would alias, so a one-pixel line is drawn over it.
  const points = field.lines.flatMap((line) => line.slice(1).flatMap((end, index) => [line[index], end]));
  const hairline = new THREE.LineSegments(
    new THREE.BufferGeometry().setFromPoints(points.map(([x, y]) => new THREE.Vector3(x, y, 0))),
    new THREE.LineBasicMaterial({ color: 0xc9dbd0, depthWrite: false }),
  );
  hairline.renderOrder = -1;
  return mesh.add(hairline);
}

function buildBox(
  size: THREE.Vector3Tuple,
  position: THREE.Vector3Tuple,
  material: THREE.Material,
): THREE.Mesh {
  const mesh = new THREE.Mesh(new THREE.BoxGeometry(...size), material);
  mesh.position.set(...position);
  mesh.castShadow = !material.transparent;
  return mesh;
}

function buildBoards(halfX: number, halfY: number, height: number): THREE.Group {
  const boardMaterial = new THREE.MeshLambertMaterial({ color: 0x1a222e });
  const glowMaterial = new THREE.MeshBasicMaterial({ color: GLOW_COLOR.clone().multiplyScalar(0.8) });
  const group = new THREE.Group();
  const thickness = height / 2;
  for (let side = 0; side < 4; side++) {
    const [distance, length] = side % 2 ? [halfY, 2 * halfX] : [halfX, 2 * halfY];
    const centerDistance = distance + thickness / 2;
    const board = new THREE.Group().rotateZ((side * Math.PI) / 2);
    board.add(
      buildBox([thickness, length + 2 * thickness, height], [centerDistance, 0, height / 2], boardMaterial),
    );
    board.add(
      buildBox([thickness / 2.5, length + thickness, height / 10], [centerDistance, 0, height], glowMaterial),
    );
    group.add(board);
  }
  return group;
}

function buildGoal(field: FieldGeometry): THREE.Group {
  const [depth, width, height] = field.goal!;
  const wallThickness = field.is_humanoid ? 0.05 : 0.02;
  const frameMaterial = new THREE.MeshLambertMaterial({ color: 0xf2f5f7, emissive: 0x404448 });
  const netMaterial = new THREE.MeshLambertMaterial({
    color: 0xffffff,
    transparent: true,
    opacity: 0.25,
    depthWrite: false,
  });
  const wallMaterial = field.is_humanoid ? netMaterial : frameMaterial;
  const group = new THREE.Group();
  group.add(
    buildBox(
      [wallThickness, width + 2 * wallThickness, height],
      [depth + wallThickness / 2, 0, height / 2],
      wallMaterial,
    ),
  );
  for (const y of [(width + wallThickness) / 2, -(width + wallThickness) / 2]) {
    group.add(buildBox([depth, wallThickness, height], [depth / 2, y, height / 2], wallMaterial));
    if (field.is_humanoid)
      group.add(buildBox([wallThickness, wallThickness, height], [0, y, height / 2], frameMaterial));
  }
  if (field.is_humanoid)
    group.add(
      buildBox([wallThickness, width + 2 * wallThickness, wallThickness], [0, 0, height], frameMaterial),
    );
  return group;
}
