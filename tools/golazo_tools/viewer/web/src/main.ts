// Connects the frame stream to the viewport and the panels. It renders only after a change.

import { preferences, uiState, addChangeListener, setUiState } from "./preferences";
import { connectStream, sendControl } from "./connection";
import { Viewport } from "./viewport";
import type { Section, ViewerState } from "./protocol";
import { projectToScreen } from "./scene/captions";
import { loadRobotShape } from "./scene/robot";
import { persistAcrossReload } from "./storage";
import { getElement, setText, showToast } from "./ui/dom";
import { EmergencyStopBar } from "./ui/emergency_stop";
import { updateFilter } from "./ui/filter";
import { bindKeyboard } from "./ui/keyboard";
import { updateLogCatalog } from "./ui/log_catalog";
import { ManualPanel } from "./ui/manual";
import { updatePlots, updateSeriesTree, updateVelocityButton } from "./ui/plots";
import { PracticeControls } from "./ui/practice";
import { updateReferee } from "./ui/referee";
import { updateReloadStatus } from "./ui/reload";
import { bindSceneControls, updateSceneControls } from "./ui/scenes";
import { updateBanners, updateScoreboard } from "./ui/scoreboard";
import {
  bindSettings,
  selectRobotForCamera,
  sendPanelSelection,
  updateLayers,
  updateSettings,
} from "./ui/settings";
import { updateEvents, updateProblems, updateRobots, updateStatistics } from "./ui/tables";
import { updateTransport, bindTransport } from "./ui/transport";

const MAX_FRAME_TIME_S = 0.5;

const state = {} as ViewerState;
let changedSections = new Set<Section>();
let viewport: Viewport | undefined;
let [hasUiChanged, isFrameRequested, isConnected, lastFrameMs, capabilityKey] = [true, false, false, 0, ""];
let isFirstFrame = true; // of a connection; its errors are from before the connection
let [sourceName, remoteSelectionKey] = ["", "null"];
const restored = persistAcrossReload("selection", () => ({
  sourceName,
  remoteSelectionKey,
  selected: uiState.selected,
}));
if (restored) ({ sourceName, remoteSelectionKey, selected: uiState.selected } = restored);

function requestFrame(): void {
  if (!isFrameRequested && state.playback) requestAnimationFrame(renderFrame);
  isFrameRequested = state.playback !== undefined;
}

function renderFrame(timestampMs: number): void {
  const [sections, uiChanged] = [changedSections, hasUiChanged];
  [changedSections, hasUiChanged, isFrameRequested] = [new Set(), false, false];
  // Acknowledge before rendering, so that the next frame is transferred meanwhile.
  if (sections.size) sendControl({ type: "frame_ack" });
  updatePanels((...names) => uiChanged || names.some((name) => sections.has(name)), uiChanged);
  if (remoteSelectionKey !== JSON.stringify(state.selection) && state.selection)
    setUiState({ selected: [state.selection[0], state.selection[1]] });
  remoteSelectionKey = JSON.stringify(state.selection);
  for (const name of ["controlError", "simulationError"] as const)
    if (sections.has(name) && !isFirstFrame && state[name][1]) showToast(state[name][1]);
  if (
    viewport?.applyChanges(
      sections,
      uiChanged,
      Math.min((timestampMs - lastFrameMs) / 1000, MAX_FRAME_TIME_S),
    )
  )
    requestFrame();
  practiceControls.updateControls();
  emergencyStopBar.updateControls(isConnected);
  manualPanel.updateControls();
  lastFrameMs = timestampMs;
  if (sections.size) isFirstFrame = false;
}

function updatePanels(hasChanged: (...names: Section[]) => boolean, uiChanged: boolean): void {
  const { playback } = state;
  if (sourceName !== playback.name) setUiState({ selected: null, tool: "move", plotEndTime: null });
  if (uiChanged || capabilityKey !== `${playback.canControlSimulation} ${playback.canRewind}`) {
    capabilityKey = `${playback.canControlSimulation} ${playback.canRewind}`;
    updateSettings(state);
    updateEvents(state);
  }
  setText("#status", isConnected ? playback.status : "The viewer has stopped. Reconnecting…");
  setText("#source-name", (sourceName = playback.name));
  if (hasChanged("layers")) selectRobotForCamera(state);
  if (hasChanged("layers")) updateLayers(state);
  if (hasChanged("scoreboard", "field")) updateScoreboard(state);
  if (hasChanged("playback", "events")) [updateTransport, updateBanners].forEach((update) => update(state));
  if (hasChanged("playback")) updateSceneControls(state);
  if (hasChanged("events")) updateEvents(state);
  if (hasChanged("sets", "clearCount")) updateFilter(state, uiChanged);
  if (hasChanged("team")) updateReloadStatus(state.team.reload, isFirstFrame);
  if (hasChanged("problems")) updateProblems(state);
  if (hasChanged("availableCommands")) updateReferee(state);
  if (hasChanged("statistics") && state.statistics) updateStatistics(state.statistics);
  if (hasChanged("robots") && state.robots) updateRobots(state.robots);
  if (uiChanged) updateVelocityButton(state);
  if (hasChanged("seriesNames")) updateSeriesTree(state, uiChanged);
  if (!uiChanged && hasChanged("seriesNames")) sendPanelSelection(state);
  if (hasChanged("plots", "seriesNames") && preferences.panel === "plots") updatePlots(state);
  if (hasChanged("logCatalog", "playback") && preferences.panel === "source") updateLogCatalog(state);
}

try {
  viewport = new Viewport(state, requestFrame);
  bindKeyboard(state, viewport.cameraRig);
  getElement("#screenshot").onclick = () => viewport?.saveScreenshot();
} catch {
  setText("#no-graphics", "This browser has no WebGL 2, so only the score and the panels are shown.");
}
const practiceControls = new PracticeControls(state, {
  toScreen: ([x, y]) => projectPoint(x, y, 0) ?? null,
  toGround: ([offsetX, offsetY]) => viewport?.pointer.intersectGround({ offsetX, offsetY }) ?? null,
});
const emergencyStopBar = new EmergencyStopBar(state);
const manualPanel = new ManualPanel(state, (event) => viewport?.pointer.intersectGround(event) ?? null);
bindSettings();
bindTransport(state);
bindSceneControls(state);
addChangeListener(() => {
  hasUiChanged = true;
  requestFrame();
});
addEventListener("resize", () => setUiState({}));
loadRobotShape().then(() =>
  connectStream(
    (sections) => {
      Object.assign(state, sections);
      for (const name of Object.keys(sections)) changedSections.add(name as Section);
      requestFrame();
    },
    (isOpen) => {
      isConnected = isOpen;
      isFirstFrame = true;
      setUiState({});
    },
  ),
);

// For the browser's console, tests and benchmarks.
const projectPoint = (x: number, y: number, z: number) =>
  viewport && projectToScreen(viewport.sceneRenderer.eyeViews[0], x, y, z);
Object.assign(window, {
  golazo: { state, preferences, uiState, viewport, sendControl, projectToScreen: projectPoint },
});
