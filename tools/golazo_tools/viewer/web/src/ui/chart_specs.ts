// Determines the charts of the Plots panel: the selected robot's velocity, then the checked series.

import { preferences, uiState } from "../preferences";
import type { RobotKey, ViewerState } from "../protocol";

export interface CurveSpec {
  name: string; // of the time series
  label: string;
  color: string;
  isDashed: boolean;
}

export interface ChartSpec {
  title: string;
  curves: CurveSpec[];
  index: number | null; // in `preferences.curveCharts`; null for a velocity chart
}

export const MAX_CHECKED_SERIES = 16;
const COLORS = ["#48e2ff", "#ffb347", "#8cff9b", "#ff7ad9", "#b9a2ff", "#ffe45e", "#ff7b72", "#d7e0ea"];
const VELOCITY_COMPONENTS = { forward: "m/s", left: "m/s", spin: "rad/s" }; // in the robot's frame
// Series name prefixes and their labels, most accurate first.
const MEASUREMENT_SOURCES = { truth: "ground truth", tracked: "team's tracker", viewer: "viewer's tracker" };

export function getTeamName({ field }: ViewerState, team: number): string {
  return (field.is_humanoid ? ["left", "right"] : ["blue", "yellow"])[team];
}

export function getChartIndex(name: string): number {
  return preferences.curveCharts.find(([curveName]) => curveName === name)?.[1] ?? 0;
}

export function buildChartSpecs(state: ViewerState): ChartSpec[] {
  const curves = preferences.curves.map((name, index) => ({
    name,
    label: name,
    color: COLORS[index % COLORS.length],
    isDashed: index >= COLORS.length,
  }));
  const chartIndices = [...new Set(preferences.curves.map(getChartIndex))].sort((a, b) => a - b);
  return [
    ...(Array.isArray(uiState.selected) ? buildVelocitySpecs(state, uiState.selected) : []),
    ...chartIndices.map((index) => ({
      title: "",
      curves: curves.filter(({ name }) => getChartIndex(name) === index),
      index,
    })),
  ];
}

function buildVelocitySpecs(state: ViewerState, [team, id]: RobotKey): ChartSpec[] {
  const [teamName, names] = [getTeamName(state, team), new Set(state.seriesNames)];
  const title = `${teamName[0].toUpperCase()}${teamName.slice(1)} ${id}`;
  const createMeasuredCurve = (name: string, label: string) => ({
    name,
    label,
    color: COLORS[0],
    isDashed: false,
  });
  if (state.field.is_humanoid) {
    const curve = createMeasuredCurve(`${teamName}.robot.${id}.speed`, "measured");
    return [{ title: `${title}: speed, m/s`, curves: [curve], index: null }];
  }
  const [prefix, sourceLabel] = Object.entries(MEASUREMENT_SOURCES).find(([source]) =>
    names.has(`${source}.${teamName}.${id}.speed`),
  ) ?? ["viewer", MEASUREMENT_SOURCES.viewer];
  return Object.entries(VELOCITY_COMPONENTS).map(([component, unit]) => ({
    title: `${title}: ${component}, ${unit}`,
    curves: [
      createMeasuredCurve(`${prefix}.${teamName}.${id}.${component}`, `measured (${sourceLabel})`),
      {
        name: `${teamName}.robot.${id}.command.${component}`,
        label: "commanded",
        color: COLORS[1],
        isDashed: true,
      },
    ],
    index: null,
  }));
}
