// The solid layer: the ball, and either Small Size robots or the proxies of humanoid meshes.

import * as THREE from "three";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";
import { BALL_COLOR, getTeamColor } from "../palette";
import { type SceneLayer, PROXY_COLUMNS, type ViewerState } from "../protocol";
import { RobotMesh } from "./robot";

const MAX_INSTANCES = 4096; // per primitive
const ROBOT_ID_COUNT = 16;

export class BodyMeshes extends THREE.Group {
  private readonly robots = new Map<number, RobotMesh>();
  private readonly ball = new THREE.Mesh(
    new THREE.SphereGeometry(1, 20, 14),
    new THREE.MeshLambertMaterial(),
  );
  private readonly proxyMeshes = createProxyMeshes();

  constructor() {
    super();
    this.ball.castShadow = true;
    this.add(this.ball, ...this.proxyMeshes);
  }

  /** Positions the meshes for `layer`. Hides a robot at `firstPersonPosition`, as it would block the view. */
  updateMeshes(state: ViewerState, layer: SceneLayer | undefined, firstPersonPosition?: THREE.Vector3): void {
    const { field } = state;
    const ball = layer?.balls[0];
    this.ball.visible = ball !== undefined;
    if (ball) this.ball.position.set(ball[0], ball[1], ball[2]);
    this.ball.scale.setScalar(field.ball_radius);
    this.ball.material.color.set(field.is_humanoid ? 0xffffff : BALL_COLOR);
    this.ball.material.emissive.copy(this.ball.material.color).multiplyScalar(0.6);
    for (const robotMesh of this.robots.values()) robotMesh.visible = false;
    for (const [team, id, x, y, , , heading] of field.is_humanoid ? [] : (layer?.robots ?? [])) {
      const robotMesh = this.getRobotMesh(state, team, id & (ROBOT_ID_COUNT - 1));
      robotMesh.visible =
        !firstPersonPosition ||
        Math.hypot(firstPersonPosition.x - x, firstPersonPosition.y - y) > field.robot_radius;
      robotMesh.position.set(x, y, 0);
      robotMesh.rotation.z = heading;
      robotMesh.isDribbling = state.dribbling.some((robotKey) => robotKey[0] === team && robotKey[1] === id);
    }
    this.updateProxies(layer ? state.meshProxies : new Float32Array());
  }

  private getRobotMesh(state: ViewerState, team: number, id: number): RobotMesh {
    const key = team * ROBOT_ID_COUNT + id;
    if (!this.robots.has(key)) {
      this.robots.set(key, new RobotMesh(getTeamColor(state.field, team), id));
      this.add(this.robots.get(key)!);
    }
    return this.robots.get(key)!;
  }

  private updateProxies(proxies: Float32Array): void {
    const [matrix, color] = [new THREE.Matrix4(), new THREE.Color()];
    for (const mesh of this.proxyMeshes) mesh.count = 0;
    for (let offset = 0; offset < proxies.length; offset += PROXY_COLUMNS) {
      const mesh = this.proxyMeshes[proxies[offset]];
      if (mesh.count === MAX_INSTANCES) continue;
      matrix.fromArray([...proxies.subarray(offset + 2, offset + PROXY_COLUMNS), 0, 0, 0, 1]).transpose();
      mesh.setMatrixAt(mesh.count, matrix);
      mesh.setColorAt(mesh.count++, color.set(proxies[offset + 1]));
    }
    for (const mesh of this.proxyMeshes) {
      mesh.visible = mesh.count > 0;
      if (mesh.visible) mesh.instanceMatrix.needsUpdate = mesh.instanceColor!.needsUpdate = true;
    }
  }
}

/** Returns one mesh per primitive of mesh_proxies.py: box, sphere, cylinder, limb, translucent box. */
function createProxyMeshes(): THREE.InstancedMesh[] {
  const opaque = new THREE.MeshLambertMaterial();
  const translucent = new THREE.MeshLambertMaterial({ transparent: true, opacity: 0.2, depthWrite: false });
  const primitives: [THREE.BufferGeometry, THREE.Material][] = [
    [new THREE.BoxGeometry(), opaque],
    [new THREE.SphereGeometry(0.5, 8, 6), opaque],
    [new THREE.CylinderGeometry(0.5, 0.5, 1, 12).rotateX(Math.PI / 2), opaque],
    [new RoundedBoxGeometry(1, 1, 1, 1, 0.28), opaque],
    [new THREE.BoxGeometry(), translucent],
  ];
  return primitives.map(([geometry, material]) => {
    const mesh = new THREE.InstancedMesh(geometry, material, MAX_INSTANCES);
    mesh.castShadow = material === opaque;
    mesh.frustumCulled = false;
    return mesh;
  });
}
