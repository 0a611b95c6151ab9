// The viewer's own overlays: outline layers, the selection, and the keep-out and placement circles.

import { preferences, uiState, isLayerVisible, isSelected, getSolidLayer } from "../preferences";
import { BALL_COLOR, getLayerColor, getTeamColor } from "../palette";
import type { SceneLayer, FieldGeometry, Point, ViewerState } from "../protocol";
import type { ShapeBatches } from "./shapes";

const VELOCITY_SCALE_S = 0.3; // a velocity is drawn as the displacement over this time
const WHITE = 0xffffff;
const [MIN_ROBOT_RADIUS_PX, RING_RADIUS_PX] = [5, 12];

type PixelScale = (x: number, y: number) => number;

/** Fills `shapes` with the overlays. Distant robots get a marker with a minimum pixel size. */
export function fillOverlays(
  shapes: ShapeBatches,
  state: ViewerState,
  getMetresPerPixel: PixelScale,
  aim: Point | null,
): void {
  const { field, scoreboard } = state;
  const solidLayer = getSolidLayer(state);
  for (const layer of state.layers) {
    if (layer !== solidLayer && isLayerVisible(state, layer)) addLayerOutlines(shapes, field, layer);
  }
  for (const [team, id, x, y, , top] of solidLayer?.robots ?? []) {
    const radius = Math.max(field.robot_radius, MIN_ROBOT_RADIUS_PX * getMetresPerPixel(x, y));
    if (isSelected(team, id))
      shapes.circles.addRow(
        x,
        y,
        0,
        Math.max(radius * 1.7, RING_RADIUS_PX * getMetresPerPixel(x, y)),
        WHITE,
        3,
      );
    if (preferences.camera !== "top" && field.robot_radius < MIN_ROBOT_RADIUS_PX * getMetresPerPixel(x, y)) {
      shapes.circles.addRow(
        x,
        y,
        field.is_humanoid ? 0 : top + 0.004,
        radius,
        getTeamColor(field, team),
        2.5,
      );
    }
  }
  for (const [x, y, z] of solidLayer?.balls.slice(0, 1) ?? []) {
    const ringRadius = Math.max(RING_RADIUS_PX * getMetresPerPixel(x, y), 3 * field.ball_radius);
    if (uiState.selected === "ball") shapes.circles.addRow(x, y, 0, ringRadius, WHITE, 3);
    if (z > 2 * field.ball_radius) shapes.lines.addRow(x, y, 0, x, y, z, BALL_COLOR, 1);
    if (scoreboard?.keep_out_radius)
      shapes.circles.addRow(x, y, 0, scoreboard.keep_out_radius, 0xff8a80, 1.5);
    for (const target of [scoreboard?.placement_target, aim]) {
      if (!target) continue;
      shapes.lines.addRow(x, y, 0, ...target, 0, WHITE, 1.5);
      shapes.circles.addRow(...target, 0, 0.15, WHITE, 2);
    }
  }
  shapes.flushRows();
}

/**
 * Adds the outlines of `layer` at the robots' top height, where a millimetre of tracking error is visible.
 */
function addLayerOutlines(shapes: ShapeBatches, field: FieldGeometry, layer: SceneLayer): void {
  const [rgb, radius] = [getLayerColor(layer), field.robot_radius];
  for (const [team, id, x, y, , top, heading, vx, vy] of layer.robots) {
    if (preferences.camera === "eyes" && isSelected(team, id)) continue;
    const z = top + 0.005;
    shapes.circles.addRow(x, y, z, radius, rgb, 1.5);
    shapes.lines.addRow(x, y, z, x + radius * Math.cos(heading), y + radius * Math.sin(heading), z, rgb, 1.5);
    if (vx || vy)
      shapes.lines.addRow(x, y, 0, x + vx * VELOCITY_SCALE_S, y + vy * VELOCITY_SCALE_S, 0, rgb, 1.5);
  }
  for (const [x, y, z, vx, vy] of layer.balls) {
    shapes.circles.addRow(x, y, z, 2 * field.ball_radius, rgb, 1.5);
    if (vx || vy)
      shapes.lines.addRow(x, y, z, x + vx * VELOCITY_SCALE_S, y + vy * VELOCITY_SCALE_S, z, rgb, 1.5);
  }
}
