// Camera poses: a position and a look-at target. Bearings and elevations are in degrees.

import { MathUtils, Vector3 } from "three";
import type { FieldGeometry, RobotView, ViewerState } from "../protocol";

export interface CameraPose {
  position: Vector3;
  target: Vector3;
}

export const FIELD_OF_VIEW_DEG = 32; // vertical

/** The bearing from the field to the camera, and the elevation. Keys 1 to 8 select these presets. */
export const PRESETS: Record<string, [bearing: number, elevation: number]> = {
  "Main stand": [-90, 42],
  "Left corner": [-140, 32],
  "Left goal": [180, 30],
  "Far left corner": [140, 32],
  "Far stand": [90, 42],
  "Right goal": [0, 30],
  "Right corner": [-40, 32],
  Overhead: [-90, 89],
};

function computeDirection(bearing: number, elevation: number): Vector3 {
  const [bearingRad, elevationRad] = [bearing, elevation].map(MathUtils.degToRad);
  return new Vector3(
    Math.cos(bearingRad) * Math.cos(elevationRad),
    Math.sin(bearingRad) * Math.cos(elevationRad),
    Math.sin(elevationRad),
  );
}

/** Returns a pose that shows a region about `span` metres wide around `target`. */
export function computeCloseUpPose(
  target: Vector3,
  bearing: number,
  elevation: number,
  span: number,
  aspect: number,
): CameraPose {
  const distance =
    span / 2 / Math.tan(MathUtils.degToRad(FIELD_OF_VIEW_DEG / 2)) / MathUtils.clamp(aspect, 1.05, 1.6);
  return { target, position: computeDirection(bearing, elevation).multiplyScalar(distance).add(target) };
}

/** Returns the closest pose at `bearing` and `elevation` that shows all four corners of `field`. */
export function computeFullFieldPose(
  field: FieldGeometry,
  bearing: number,
  elevation: number,
  aspect: number,
): CameraPose {
  const cameraDirection = computeDirection(bearing, elevation);
  const right = computeDirection(bearing + 90, 0);
  const up = cameraDirection.clone().cross(right);
  const tanHalfFov = Math.tan(MathUtils.degToRad(FIELD_OF_VIEW_DEG / 2));
  const target = cameraDirection
    .clone()
    .setZ(0)
    .multiplyScalar(field.width * 0.04);
  let distance = 0;
  for (const [x, y] of [
    [1, 1],
    [1, -1],
    [-1, 1],
    [-1, -1],
  ]) {
    const corner = new Vector3(
      x * (field.length / 2 + field.margin[0]),
      y * (field.width / 2 + field.margin[1]),
      0,
    ).sub(target);
    const minDepth = Math.max(
      Math.abs(corner.dot(right)) / (tanHalfFov * aspect),
      Math.abs(corner.dot(up)) / (tanHalfFov * 0.85),
    );
    distance = Math.max(distance, minDepth + corner.dot(cameraDirection));
  }
  return { target, position: cameraDirection.multiplyScalar(distance).add(target) };
}

export function computeFirstPersonPose(
  state: ViewerState,
  robot: RobotView,
  headPose: number[] | undefined,
): CameraPose & { up: Vector3 } {
  const [, , x, y, , top, heading] = robot;
  const forward = headPose
    ? new Vector3().fromArray(headPose, 3)
    : computeDirection(MathUtils.radToDeg(heading), -10);
  const position = headPose ? new Vector3().fromArray(headPose) : new Vector3(x, y, top * 0.9);
  const up = headPose ? new Vector3().fromArray(headPose, 6) : new Vector3(0, 0, 1);
  const target = position.clone().addScaledVector(forward, state.field.robot_radius * 12);
  return { position: headPose ? position.addScaledVector(forward, 0.1) : position, target, up };
}

export function computeChasePose(state: ViewerState, [, , x, y, , top, heading]: RobotView): CameraPose {
  const target = new Vector3(x, y, top);
  const cameraDirection = computeDirection(MathUtils.radToDeg(heading) + 180, 20);
  return { target, position: cameraDirection.multiplyScalar(state.field.robot_radius * 16).add(target) };
}
