// The user's preferences. They persist in local storage, and URL parameters override them: ?quality=low.
// A URL parameter is never stored. Session storage keeps a tab's own values when another tab changes them.

import type { SceneLayer, RobotKey, ViewerState } from "./protocol";
import { readStoredObject, updateStoredObject } from "./storage";

const STORAGE_KEY = "golazo.viewer.1";

// The keys are also the names of the URL parameters and of the stored values.
const defaults = {
  quality: "auto", // high, low
  stereo: "off", // side, anaglyph
  camera: "director",
  panel: "drawings", // or none
  pattern: "",
  inset: true,
  numbers: true,
  drawings: true,
  debug: false, // whether the built-in strategy's drawings are visible
  layers: {} as Record<string, boolean>,
  branches: [] as [path: string, isVisible: boolean][], // the checkboxes of the drawing filter
  curves: [] as string[], // the names of the plotted series
  curveCharts: [] as [name: string, chartIndex: number][], // a series without an entry is in chart 0
};

export const preferences: typeof defaults = {
  ...defaults,
  ...readStoredObject("localStorage", STORAGE_KEY),
  ...readStoredObject("sessionStorage", STORAGE_KEY),
};
updateStoredObject("sessionStorage", STORAGE_KEY, preferences);
for (const [name, value] of new URLSearchParams(location.search)) {
  const currentValue = preferences[name as keyof typeof preferences];
  if (typeof currentValue === "string") Object.assign(preferences, { [name]: value });
  if (typeof currentValue === "boolean") Object.assign(preferences, { [name]: value !== "off" });
}

export const DEFAULT_PLOT_DURATION_S = 10;

/** UI state that is not a preference. */
export const uiState = {
  selected: null as RobotKey | "ball" | null,
  tool: "move", // or kick, chip, or a referee command that is waiting for a position
  plotDurationS: DEFAULT_PLOT_DURATION_S,
  plotEndTime: null as number | null, // null follows the playback time
};

const listeners: (() => void)[] = [];

export function addChangeListener(listener: () => void): void {
  listeners.push(listener);
}

export function setPreferences(changes: Partial<typeof preferences>): void {
  Object.assign(preferences, changes);
  updateStoredObject("localStorage", STORAGE_KEY, changes);
  updateStoredObject("sessionStorage", STORAGE_KEY, changes);
  // Remove the parameters that `changes` supersedes, because a reload would apply them again.
  const url = new URL(location.href);
  for (const name of Object.keys(changes)) if (url.searchParams.has(name)) url.searchParams.delete(name);
  if (url.href !== location.href) history.replaceState(null, "", url);
  setUiState({});
}

export function setUiState(changes: Partial<typeof uiState>): void {
  Object.assign(uiState, changes);
  for (const listener of listeners) listener();
}

/** Returns whether `layer` is enabled. By default only the first, most accurate layer is. */
export function isLayerVisible(state: ViewerState, layer: SceneLayer): boolean {
  const isFirst = layer === state.layers[0];
  return preferences.layers[getLayerKey(state, layer)] ?? isFirst;
}

/**
 * Returns the preference key of `layer`. The first layer has a fixed key, so that hiding the tracked layer in
 * a simulation does not hide it in a real match, where it is first.
 */
export function getLayerKey(state: ViewerState, layer: SceneLayer): string {
  return layer === state.layers[0] ? "first" : layer.name;
}

/** Returns the layer that is rendered as solid meshes. The other visible layers are outlines. */
export function getSolidLayer(state: ViewerState): SceneLayer | undefined {
  return state.layers.find(
    (layer) => isLayerVisible(state, layer) && (layer.kind !== "raw" || layer === state.layers[0]),
  );
}

export function isSelected(team: number, id: number): boolean {
  return Array.isArray(uiState.selected) && uiState.selected[0] === team && uiState.selected[1] === id;
}
