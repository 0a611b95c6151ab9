// The cameras and their motion. Dragging selects the free camera, or orbits the followed object.

import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { preferences, setPreferences, isSelected, getSolidLayer } from "../preferences";
import type { FieldGeometry, ViewerState } from "../protocol";
import { persistAcrossReload } from "../storage";
import { CameraDirector } from "./director";
import {
  FIELD_OF_VIEW_DEG,
  PRESETS,
  type CameraPose,
  computeChasePose,
  computeCloseUpPose,
  computeFirstPersonPose,
  computeFullFieldPose,
} from "./poses";

export const CAMERAS: Record<string, string> = {
  director: "Director",
  top: "2D top view",
  ball: "Follow ball",
  robot: "Follow robot",
  chase: "Behind robot",
  eyes: "Robot's view",
  free: "Free",
  ...Object.fromEntries(Object.keys(PRESETS).map((name) => [name, name])),
};

export const ROBOT_CAMERAS = ["robot", "chase", "eyes"];

const SMOOTHING_TIME_S = { director: 0.7, other: 0.18 };
const SCOREBOARD_PX = 82; // the margin that the 2D view leaves free at the top
const TOOLBAR_GAP_PX = 6;
const FIRST_PERSON_FIELD_OF_VIEW_DEG = 70;
const reducedMotionQuery = matchMedia("(prefers-reduced-motion: reduce)");
const UP_AXIS = new THREE.Vector3(0, 0, 1);

/** The parts of the camera state that the user sets by dragging. Vectors are in metres. */
interface ManualPose {
  mode: string;
  fieldLength: number;
  position: number[];
  target: number[];
  followOffset: number[];
  topCenter: number[];
  topZoom: number;
}

export class CameraRig {
  readonly director = new CameraDirector();
  private readonly perspectiveCamera = new THREE.PerspectiveCamera(FIELD_OF_VIEW_DEG);
  private readonly topCamera = new THREE.OrthographicCamera();
  private readonly orbitControls: OrbitControls;
  private readonly panControls: OrbitControls;
  private mode = "";
  private followOffset = new THREE.Vector3(); // from the followed object to the camera
  private hasPose = false;
  private isUserDragging = false;
  private fieldLength = 0;
  private restoredPose = persistAcrossReload("camera", () => this.getManualPose());

  constructor(
    private readonly element: HTMLElement,
    private readonly toolbar: HTMLElement,
    onMove: () => void,
  ) {
    this.perspectiveCamera.up.copy(UP_AXIS);
    this.orbitControls = new OrbitControls(this.perspectiveCamera, element);
    Object.assign(this.orbitControls, {
      maxPolarAngle: 1.54,
      screenSpacePanning: false,
      minDistance: 0.3,
      maxDistance: 300,
    });
    this.topCamera.position.z = 20;
    this.panControls = new OrbitControls(this.topCamera, element);
    Object.assign(this.panControls, { enableRotate: false, zoomToCursor: true, minZoom: 0.5, maxZoom: 60 });
    this.panControls.mouseButtons.LEFT = THREE.MOUSE.PAN;
    this.panControls.touches.ONE = THREE.TOUCH.PAN;
    this.panControls.addEventListener("change", onMove);
    this.orbitControls.addEventListener("start", () => (this.isUserDragging = true));
    this.orbitControls.addEventListener("end", () => (this.isUserDragging = false));
    this.orbitControls.addEventListener("change", () => {
      if (!this.isUserDragging) return;
      this.followOffset = this.perspectiveCamera.position.clone().sub(this.orbitControls.target);
      if (!["ball", "robot", "free"].includes(this.mode)) setPreferences({ camera: "free" });
      onMove();
    });
  }

  get camera(): THREE.Camera {
    return preferences.camera === "top" ? this.topCamera : this.perspectiveCamera;
  }

  get distance(): number {
    return this.perspectiveCamera.position.distanceTo(this.orbitControls.target);
  }

  /** Returns the height of the view at `position`, in metres. */
  getViewHeightAt(position: THREE.Vector3): number {
    if (this.camera === this.topCamera)
      return (this.topCamera.top - this.topCamera.bottom) / this.topCamera.zoom;
    return (
      2 *
      this.perspectiveCamera.position.distanceTo(position) *
      Math.tan(THREE.MathUtils.degToRad(this.perspectiveCamera.fov / 2))
    );
  }

  /** Makes the next update apply its pose without interpolation. The free camera needs `isNewField`. */
  skipTransition(isNewField: boolean): void {
    if (isNewField) this.mode = "";
    if (this.mode !== "free") this.hasPose = false;
  }

  /** Moves the free camera `right`, `forward` and `up`, each as a fraction of its target distance. */
  moveFreeCamera(right: number, forward: number, up: number): void {
    const forwardAxis = this.orbitControls.target
      .clone()
      .sub(this.perspectiveCamera.position)
      .setZ(0)
      .normalize();
    const displacement = forwardAxis
      .clone()
      .cross(UP_AXIS)
      .multiplyScalar(right)
      .addScaledVector(forwardAxis, forward)
      .multiplyScalar(this.distance);
    this.orbitControls.target.add(displacement);
    this.perspectiveCamera.position.add(displacement).z = Math.max(
      0.1,
      this.perspectiveCamera.position.z + up * this.distance,
    );
    setPreferences({ camera: "free" });
  }

  /** Advances the camera by `elapsedS` seconds, unless `isLocked`. Returns true until it reaches its pose. */
  updateCamera(state: ViewerState, aspect: number, elapsedS: number, isLocked: boolean): boolean {
    this.fieldLength = state.field.length;
    if (this.restoredPose?.mode === preferences.camera && this.restoredPose.fieldLength === this.fieldLength)
      this.setManualPose(this.restoredPose);
    this.restoredPose = undefined;
    const isNewMode = this.mode !== preferences.camera;
    this.mode = preferences.camera;
    this.orbitControls.enabled = !isLocked && this.mode !== "top";
    this.panControls.enabled = !isLocked && this.mode === "top";
    if (this.mode === "top") return this.fitTopCamera(state.field, aspect, isNewMode);
    if (isNewMode && ["ball", "robot"].includes(this.mode)) {
      const span = state.field.robot_radius * (this.mode === "ball" ? 50 : 22);
      this.followOffset = computeCloseUpPose(new THREE.Vector3(), -90, 35, span, aspect).position;
    }
    const pose: (CameraPose & { up?: THREE.Vector3 }) | null = isLocked
      ? null
      : this.computePose(state, aspect);
    const timeConstantS = this.mode === "director" ? SMOOTHING_TIME_S.director : SMOOTHING_TIME_S.other;
    const blendFactor =
      pose?.up || !this.hasPose || reducedMotionQuery.matches ? 1 : 1 - Math.exp(-elapsedS / timeConstantS);
    if (pose) {
      this.perspectiveCamera.position.lerp(pose.position, blendFactor);
      this.orbitControls.target.lerp(pose.target, blendFactor);
    }
    this.hasPose = true;
    const near = pose?.up ? 0.02 : this.distance / 50;
    Object.assign(this.perspectiveCamera, {
      aspect,
      near,
      far: 500,
      fov: pose?.up ? FIRST_PERSON_FIELD_OF_VIEW_DEG : FIELD_OF_VIEW_DEG,
    });
    this.perspectiveCamera.up.copy(pose?.up ?? UP_AXIS);
    this.perspectiveCamera.lookAt(this.orbitControls.target);
    this.perspectiveCamera.updateProjectionMatrix();
    return pose !== null && this.perspectiveCamera.position.distanceTo(pose.position) > this.distance / 500;
  }

  private getManualPose(): ManualPose | undefined {
    if (!this.fieldLength) return undefined; // no frame was rendered, so the stored pose remains valid
    return {
      mode: preferences.camera,
      fieldLength: this.fieldLength,
      position: this.perspectiveCamera.position.toArray(),
      target: this.orbitControls.target.toArray(),
      followOffset: this.followOffset.toArray(),
      topCenter: this.panControls.target.toArray(),
      topZoom: this.topCamera.zoom,
    };
  }

  private setManualPose(pose: ManualPose): void {
    [this.mode, this.hasPose] = [pose.mode, pose.mode === "free"];
    this.perspectiveCamera.position.fromArray(pose.position);
    this.orbitControls.target.fromArray(pose.target);
    this.followOffset.fromArray(pose.followOffset);
    this.panControls.target.fromArray(pose.topCenter);
    this.topCamera.position.set(pose.topCenter[0], pose.topCenter[1], this.topCamera.position.z);
    this.topCamera.zoom = pose.topZoom;
  }

  private computePose(state: ViewerState, aspect: number): CameraPose | null {
    const layer = getSolidLayer(state);
    const index = layer?.robots.findIndex(([team, id]) => isSelected(team, id)) ?? -1;
    const [robot, ball] = [layer?.robots[index], layer?.balls[0]];
    const computeFollowPose = (target: THREE.Vector3) => ({
      target,
      position: target.clone().add(this.followOffset),
    });
    if (this.mode === "director") return this.director.computePose(state, aspect);
    if (this.mode === "ball" && ball) return computeFollowPose(new THREE.Vector3(ball[0], ball[1], 0));
    if (this.mode === "robot" && robot) return computeFollowPose(new THREE.Vector3().fromArray(robot, 2));
    if (this.mode === "chase" && robot) return computeChasePose(state, robot);
    if (this.mode === "eyes" && robot) return computeFirstPersonPose(state, robot, state.headPoses[index]);
    const preset = PRESETS[this.mode] ?? (this.hasPose ? null : PRESETS["Main stand"]);
    return preset && computeFullFieldPose(state.field, ...preset, aspect);
  }

  private fitTopCamera(field: FieldGeometry, aspect: number, isNewMode: boolean): boolean {
    if (isNewMode) this.panControls.reset();
    const toolbarPx = this.element.clientHeight - this.toolbar.offsetTop + TOOLBAR_GAP_PX;
    const height = Math.max(this.element.clientHeight, 1.5 * (SCOREBOARD_PX + toolbarPx));
    const [halfX, halfY] = [field.length / 2 + field.margin[0], field.width / 2 + field.margin[1]];
    const top = Math.max((halfY * height) / (height - SCOREBOARD_PX - toolbarPx), (halfX * 1.03) / aspect);
    const verticalOffset = (top * (SCOREBOARD_PX - toolbarPx)) / height;
    Object.assign(this.topCamera, {
      left: -top * aspect,
      right: top * aspect,
      top: top + verticalOffset,
      bottom: verticalOffset - top,
      near: 0.1,
      far: 40,
    });
    this.topCamera.updateProjectionMatrix();
    return false;
  }
}
