// The inputs that are bound to preferences, such as camera, panel, layers and quality.

import { CAMERAS, ROBOT_CAMERAS } from "../camera/rig";
import {
  preferences,
  setPreferences,
  uiState,
  isLayerVisible,
  getLayerKey,
  setUiState,
  getSolidLayer,
} from "../preferences";
import { sendControl } from "../connection";
import { toCssColor, getLayerColor } from "../palette";
import type { ViewerState } from "../protocol";
import { buildChartSpecs } from "./chart_specs";
import { createCheckbox, getElement, createElement } from "./dom";

const preferenceInputs = document.querySelectorAll<HTMLInputElement | HTMLSelectElement>("[data-preference]");
const tabs = document.querySelectorAll<HTMLButtonElement>("[data-panel]");
let [last3dCamera, lastPanel, renderedLayersKey] = ["director", "drawings", ""];

export function toggleTopView(): void {
  setPreferences({ camera: preferences.camera === "top" ? last3dCamera : "top" });
}

export function togglePanel(): void {
  setPreferences({ panel: preferences.panel === "none" ? lastPanel : "none" });
}

export function bindSettings(): void {
  getElement("#camera").append(
    ...Object.entries(CAMERAS).map(([value, label]) => createElement("option", { value }, label)),
  );
  for (const control of preferenceInputs) {
    control.onchange = () =>
      setPreferences({
        [control.dataset.preference!]: "checked" in control ? control.checked : control.value,
      });
  }
  for (const tab of tabs) tab.onclick = () => setPreferences({ panel: tab.dataset.panel });
  getElement("#top-view").onclick = getElement("#inset").onclick = toggleTopView;
  getElement("#panel-toggle").onclick = togglePanel;
  getElement("#help-open").onclick = () => getElement<HTMLDialogElement>("#help").showModal();
}

export function updateSettings(state: ViewerState): void {
  for (const control of preferenceInputs) {
    const value = preferences[control.dataset.preference as keyof typeof preferences];
    Object.assign(control, "checked" in control ? { checked: value } : { value });
  }
  const panel = getOpenPanel(state);
  getElement("[data-panel=referee]").hidden = getElement("#tools").hidden =
    !state.playback.canControlSimulation;
  for (const tab of tabs) tab.classList.toggle("on", tab.dataset.panel === panel);
  for (const section of document.querySelectorAll<HTMLElement>("aside section"))
    section.hidden = section.id !== `${panel}-panel`;
  getElement("aside").hidden = panel === "none";
  getElement("#top-view").classList.toggle("on", preferences.camera === "top");
  if (preferences.camera !== "top") last3dCamera = preferences.camera;
  if (panel !== "none") lastPanel = panel;
  sendPanelSelection(state);
}

/** Requests the data of the open panel from the server. */
export function sendPanelSelection(state: ViewerState): void {
  sendControl({
    type: "select_panel",
    panel: getOpenPanel(state),
    series_names: buildChartSpecs(state).flatMap((spec) => spec.curves.map((curve) => curve.name)),
    plot_duration_s: uiState.plotDurationS,
    plot_end_time: uiState.plotEndTime,
  });
}

function getOpenPanel({ playback }: ViewerState): string {
  return preferences.panel === "referee" && !playback.canControlSimulation ? "match" : preferences.panel;
}

/** Selects the robot nearest to the ball if a robot camera is active and no robot is selected. */
export function selectRobotForCamera(state: ViewerState): void {
  const layer = getSolidLayer(state);
  if (!layer?.robots.length || Array.isArray(uiState.selected) || !ROBOT_CAMERAS.includes(preferences.camera))
    return;
  const [ballX, ballY] = layer.balls[0] ?? [0, 0];
  const ballDistances = layer.robots.map(([, , x, y]) => Math.hypot(x - ballX, y - ballY));
  const [team, id] = layer.robots[ballDistances.indexOf(Math.min(...ballDistances))];
  setUiState({ selected: [team, id] });
}

export function updateLayers(state: ViewerState): void {
  const layersKey = JSON.stringify(state.layers.map((layer) => [layer.name, isLayerVisible(state, layer)]));
  if (layersKey === renderedLayersKey) return;
  renderedLayersKey = layersKey;
  const rows = state.layers.map((layer) => {
    const key = getLayerKey(state, layer);
    const label = createCheckbox(layer.name, isLayerVisible(state, layer), (checked) =>
      setPreferences({ layers: { ...preferences.layers, [key]: checked } }),
    );
    const swatch = createElement("i", {
      className: layer === getSolidLayer(state) ? "swatch solid" : "swatch",
    });
    swatch.style.color = toCssColor(getLayerColor(layer));
    label.append(swatch);
    return label;
  });
  getElement("#layers").replaceChildren(...rows);
}
