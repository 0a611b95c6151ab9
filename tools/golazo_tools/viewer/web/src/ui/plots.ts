// The Plots panel: the charts, their shared time range, and the tree of series names.

import { DEFAULT_PLOT_DURATION_S, preferences, setPreferences, setUiState, uiState } from "../preferences";
import type { ViewerState } from "../protocol";
import { Chart, type ChartListener } from "./chart";
import { MAX_CHECKED_SERIES, buildChartSpecs, getChartIndex, getTeamName } from "./chart_specs";
import { createCheckbox, createElement, formatDuration, getElement, setText, showToast } from "./dom";
import { type TreeNode, NameTree } from "./tree";

const [MIN_DURATION_S, MAX_DURATION_S] = [0.1, 30];
const ZOOM_FACTOR = 2;

const tree = new NameTree(getElement("#series"), createRow, 1);
let charts: Chart[] = [];
let [renderedSpecsKey, sourceName] = ["", ""];

const chartListener: ChartListener = {
  onCursorMove: (time) =>
    setText("#plot-time", time === null ? describeTimeRange() : `Cursor at ${formatDuration(time, 2)}`),
  onZoom: (startTime, endTime) => setTimeRange(endTime - startTime, endTime),
  createCurveButtons: (name) => [
    createElement(
      "button",
      { ariaLabel: `Move ${name}`, title: "Move to the next chart", onclick: () => moveCurve(name) },
      "↓",
    ),
    createElement(
      "button",
      { ariaLabel: `Remove ${name}`, title: "Remove", onclick: () => setCurveChecked(name, false) },
      "×",
    ),
  ],
};

// Runs after the click handler that opens the panel, because a hidden element cannot be scrolled.
getElement("#plot-velocity").addEventListener("click", () =>
  setTimeout(() => requestAnimationFrame(() => getElement("#plots-panel").scrollTo(0, 0))),
);
getElement("#zoom-in").onclick = () => scaleTimeRange(1 / ZOOM_FACTOR);
getElement("#zoom-out").onclick = () => scaleTimeRange(ZOOM_FACTOR);
getElement("#zoom-reset").onclick = () => setTimeRange(DEFAULT_PLOT_DURATION_S, null);
getElement("#charts").ondblclick = ({ target }) => {
  if ((target as Element).closest(".uplot")) setTimeRange(DEFAULT_PLOT_DURATION_S, null);
};

export function updateSeriesTree(state: ViewerState, hasUiChanged: boolean): void {
  if (sourceName !== state.playback.name) tree.clearNames();
  sourceName = state.playback.name;
  if (tree.addNames([...(state.seriesNames ?? []), ...preferences.curves]) || hasUiChanged) tree.renderRows();
}

/** Displays the button that opens the selected robot's velocity charts. */
export function updateVelocityButton(state: ViewerState): void {
  const robot = Array.isArray(uiState.selected) ? uiState.selected : null;
  getElement("#plot-velocity").hidden = !robot || preferences.panel === "plots";
  if (robot) setText("#plot-velocity", `Velocity of ${getTeamName(state, robot[0])} ${robot[1]}`);
}

export function updatePlots(state: ViewerState): void {
  const specs = buildChartSpecs(state);
  if (renderedSpecsKey !== JSON.stringify(specs)) {
    renderedSpecsKey = JSON.stringify(specs);
    for (const chart of charts) chart.plot.destroy();
    charts = specs.map((spec) => new Chart(spec, chartListener));
    getElement("#charts").replaceChildren(...charts.map((chart) => chart.element));
  }
  getElement("#plot-controls").style.visibility = charts.length ? "" : "hidden";
  if (state.plots) for (const chart of charts) chart.setSamples(state.plots);
}

function describeTimeRange(): string {
  const duration = `${Number(uiState.plotDurationS.toPrecision(2))} s`;
  return uiState.plotEndTime === null
    ? `Last ${duration}`
    : `${duration} up to ${formatDuration(uiState.plotEndTime, 2)}`;
}

function clampDuration(durationS: number): number {
  return Math.min(Math.max(durationS, MIN_DURATION_S), MAX_DURATION_S);
}

function setTimeRange(durationS: number, plotEndTime: number | null): void {
  setUiState({ plotDurationS: clampDuration(durationS), plotEndTime });
}

/** Multiplies the duration by `factor`. A fixed range keeps its centre; a following range keeps its end. */
function scaleTimeRange(factor: number): void {
  const { plotDurationS, plotEndTime } = uiState;
  const durationS = clampDuration(plotDurationS * factor);
  setTimeRange(durationS, plotEndTime === null ? null : plotEndTime + (durationS - plotDurationS) / 2);
}

/** Moves series `name` to the next chart. From the last, it moves to a new one, or if alone to the first. */
function moveCurve(name: string): void {
  const index = getChartIndex(name);
  const otherIndices = preferences.curves.filter((other) => other !== name).map(getChartIndex);
  const laterIndices = otherIndices.filter((other) => other > index);
  let nextIndex = Math.min(...otherIndices, index);
  if (laterIndices.length) nextIndex = Math.min(...laterIndices);
  else if (otherIndices.includes(index)) nextIndex = index + 1;
  setPreferences({
    curveCharts: preferences.curves.map((other) => [
      other,
      other === name ? nextIndex : getChartIndex(other),
    ]),
  });
}

/** Adds series `name` to the last chart, or removes it. */
function setCurveChecked(name: string, isChecked: boolean): void {
  const entries = preferences.curves
    .filter((other) => other !== name)
    .map((other): [string, number] => [other, getChartIndex(other)]);
  if (isChecked && entries.length >= MAX_CHECKED_SERIES)
    showToast(`The limit of ${MAX_CHECKED_SERIES} series is reached: remove one first.`);
  else if (isChecked) entries.push([name, Math.max(0, ...entries.map(([, index]) => index))]);
  setPreferences({ curves: entries.map(([other]) => other), curveCharts: entries });
}

function createRow(node: TreeNode): HTMLElement {
  if (!node.isName) return createElement("span", {}, node.segment);
  const label = createCheckbox(node.segment, preferences.curves.includes(node.path), (isChecked) =>
    setCurveChecked(node.path, isChecked),
  );
  label.querySelector("input")!.ariaLabel = node.path;
  return label;
}
