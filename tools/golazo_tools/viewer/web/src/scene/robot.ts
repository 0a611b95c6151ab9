// A Small Size robot's mesh: hull, dribbler, and the league's colour pattern on top.

import * as THREE from "three";
import { toCssColor } from "../palette";

const RADIUS_M = 0.09;
const HEIGHT_M = 0.147;
const MARKER_OFFSETS_M = [0.035, 0.0548];
// 1 for a green marker and 0 for a pink one, in the order front left, front right, rear left, rear right.
const GREEN_MARKERS_BY_ID =
  "0010 1010 1110 0110 0001 1001 1101 0101 1111 0000 0011 1100 1011 1000 0111 0100".split(" ");

let geometries: ReturnType<typeof createGeometries>;

/** Fetches the dimensions from the settings' `[robot]` table. It must finish before any mesh is created. */
export async function loadRobotShape(): Promise<void> {
  const shape = await (await fetch("/api/robot")).json();
  geometries = createGeometries(shape.center_to_dribbler, shape.dribbler_width);
}

function createGeometries(frontDistanceM: number, dribblerWidthM: number) {
  const frontHalfAngle = Math.acos(Math.min(1, frontDistanceM / RADIUS_M));
  const outline = new THREE.Shape().absarc(0, 0, RADIUS_M, frontHalfAngle, 2 * Math.PI - frontHalfAngle, false);
  const extrudeOutline = (bottom: number, top: number) =>
    new THREE.ExtrudeGeometry(outline, {
      depth: top - bottom,
      bevelEnabled: false,
      curveSegments: 12,
    }).translate(0, 0, bottom);
  return {
    chassis: extrudeOutline(0.004, 0.06).scale(0.97, 0.97, 1),
    cover: extrudeOutline(0.06, HEIGHT_M),
    top: new THREE.ShapeGeometry(outline, 12).translate(0, 0, HEIGHT_M + 0.003),
    dribbler: new THREE.CylinderGeometry(0.009, 0.009, dribblerWidthM, 10).translate(frontDistanceM, 0, 0.036),
  };
}

const chassisMaterial = new THREE.MeshLambertMaterial({ color: 0x20242b });
const idleMaterial = new THREE.MeshLambertMaterial({ color: 0xb8bec6 });
const spinningMaterial = new THREE.MeshBasicMaterial({ color: new THREE.Color(4, 1.6, 0.5) });

export class RobotMesh extends THREE.Group {
  private readonly dribbler = new THREE.Mesh<THREE.BufferGeometry, THREE.Material>(
    geometries.dribbler,
    idleMaterial,
  );

  constructor(color: number, id: number) {
    super();
    const coverMaterial = new THREE.MeshLambertMaterial({ color, emissive: color, emissiveIntensity: 0.25 });
    const hull = [
      new THREE.Mesh(geometries.chassis, chassisMaterial),
      new THREE.Mesh(geometries.cover, coverMaterial),
    ];
    for (const part of hull) part.castShadow = true;
    this.add(
      ...hull,
      this.dribbler,
      new THREE.Mesh(geometries.top, new THREE.MeshBasicMaterial({ map: createPatternTexture(color, id) })),
    );
  }

  set isDribbling(isOn: boolean) {
    this.dribbler.material = isOn ? spinningMaterial : idleMaterial;
  }
}

function createPatternTexture(color: number, id: number): THREE.Texture {
  const canvas = new OffscreenCanvas(128, 128);
  const context = canvas.getContext("2d")!;
  const drawDisc = (x: number, y: number, radius: number, fill: string) => {
    context.fillStyle = fill;
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  };
  context.setTransform(64 / RADIUS_M, 0, 0, -64 / RADIUS_M, 64, 64);
  drawDisc(0, 0, 2 * RADIUS_M, toCssColor(color));
  drawDisc(0, 0, RADIUS_M * 0.95, "#14171c");
  drawDisc(0, 0, 0.025, toCssColor(color));
  const [near, far] = MARKER_OFFSETS_M;
  const markerPositions = [
    [near, far],
    [near, -far],
    [-far, near],
    [-far, -near],
  ];
  markerPositions.forEach(([x, y], index) =>
    drawDisc(x, y, 0.02, GREEN_MARKERS_BY_ID[id % 16][index] === "1" ? "#39e05a" : "#ff4fc3"),
  );
  const texture = new THREE.CanvasTexture(canvas);
  texture.colorSpace = THREE.SRGBColorSpace;
  texture.anisotropy = 4;
  texture.repeat.setScalar(0.5 / RADIUS_M); // the top's texture coordinates are in metres
  texture.offset.setScalar(0.5);
  return texture;
}
