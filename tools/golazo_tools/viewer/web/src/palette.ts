import type { SceneLayer, FieldGeometry } from "./protocol";

export const BALL_COLOR = 0xff7a1a;
export const BACKGROUND_COLOR = 0x090d14;

export function getTeamColor(field: FieldGeometry, team: number): number {
  return team === 0 ? 0x3d7bff : field.is_humanoid ? 0xf0453c : 0xffd21f;
}

/** Returns a variant of the colour of `team` that is light enough for text on the field. */
export function getTeamTextColor(field: FieldGeometry, team: number): number {
  return team === 0 ? 0xb4ceff : field.is_humanoid ? 0xffb0a8 : 0xffd21f;
}

export function getLayerColor(layer: SceneLayer): number {
  return layer.kind === "raw" ? 0xff68e8 : layer.name === "Tracked" ? 0x48e2ff : 0xffffff;
}

export function toCssColor(rgb: number): string {
  return `#${rgb.toString(16).padStart(6, "0")}`;
}
