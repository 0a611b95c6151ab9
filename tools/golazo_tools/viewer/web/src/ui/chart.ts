// One uPlot chart, with a legend of each curve's value at the cursor.

import uPlot from "uplot";
import type { Sample, ViewerState } from "../protocol";
import type { ChartSpec, CurveSpec } from "./chart_specs";
import { createElement, formatDuration } from "./dom";

const HEIGHT_PX = 132;
const MAX_SAMPLE_GAP_S = 0.5; // a longer gap between samples interrupts the line
const MIN_CONSTANT_MARGIN = 0.1; // above and below a constant curve
const AXIS_STYLE: uPlot.Axis = {
  stroke: "#b4c0cf",
  font: "12px system-ui, sans-serif",
  grid: { stroke: "#ffffff14", width: 1 },
  ticks: { show: false },
};

export interface ChartListener {
  onCursorMove(time: number | null): void;
  onZoom(startTime: number, endTime: number): void;
  createCurveButtons(name: string): HTMLElement[];
}

export class Chart {
  readonly element = createElement("div", { className: "chart" });
  readonly plot: uPlot;
  private readonly valueElements: HTMLElement[];
  private samplesByCurve: Sample[][] = [];
  private timeRange: [number, number] = [0, 1];

  constructor(
    private readonly spec: ChartSpec,
    private readonly listener: ChartListener,
  ) {
    this.valueElements = spec.curves.map(() => createElement("b"));
    if (spec.title) this.element.append(createElement("h3", {}, spec.title));
    this.element.append(
      createElement("ul", {}, ...spec.curves.map((curve, index) => this.createLegendRow(curve, index))),
    );
    this.plot = new uPlot(this.createOptions(), [[], ...spec.curves.map(() => [])], this.element);
  }

  setSamples({ startTime, endTime, series }: NonNullable<ViewerState["plots"]>): void {
    const samplesByName = new Map(series);
    this.samplesByCurve = this.spec.curves.map(({ name }) => samplesByName.get(name) ?? []);
    this.timeRange = [startTime, endTime];
    if (this.plot.width !== this.element.clientWidth)
      this.plot.setSize({ width: this.element.clientWidth, height: HEIGHT_PX });
    this.plot.setData(uPlot.join(this.samplesByCurve.map(convertToColumns)));
    this.updateLegend();
  }

  private createOptions(): uPlot.Options {
    return {
      width: 0,
      height: HEIGHT_PX,
      padding: [8, 22, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        points: { show: false },
        sync: { key: "charts", filters: { pub: (type) => type === "mousemove" || type === "mouseleave" } },
        drag: { setScale: false, dist: 4 },
        bind: { dblclick: () => null },
      },
      scales: {
        x: { time: false, range: () => this.timeRange },
        y: { range: (_, min, max) => computeValueRange(min, max) },
      },
      axes: [
        { ...AXIS_STYLE, size: 26, space: 60, values: (_, times) => formatTimeTicks(times) },
        { ...AXIS_STYLE, size: 52, space: 24, values: (_, values) => values.map(formatValueTick) },
      ],
      series: [
        {},
        ...this.spec.curves.map(({ color, isDashed }) => ({
          stroke: color,
          width: 1.5,
          dash: isDashed ? [5 * devicePixelRatio, 3 * devicePixelRatio] : [],
        })),
      ],
      hooks: { setCursor: [() => this.updateLegend()], setSelect: [(plot) => this.zoomToSelection(plot)] },
    };
  }

  private createLegendRow({ name, label, color, isDashed }: CurveSpec, index: number): HTMLElement {
    const swatch = createElement("i", { className: isDashed ? "dashed" : "" });
    swatch.style.color = color;
    const buttons = this.spec.index === null ? [] : this.listener.createCurveButtons(name);
    const labelElement = createElement("span", { title: name }, label);
    return createElement("li", {}, swatch, labelElement, this.valueElements[index], ...buttons);
  }

  /** Displays each curve's sample nearest to the cursor, or without a cursor to the end of the chart. */
  private updateLegend(): void {
    const left = this.plot.cursor.left ?? -1;
    const cursorTime = left < 0 ? null : this.plot.posToVal(left, "x");
    this.samplesByCurve.forEach((samples, index) => {
      const value = findNearestValue(samples, cursorTime ?? this.timeRange[1]);
      this.valueElements[index].textContent =
        value !== null ? formatValue(value) : samples.length ? "–" : "no samples";
    });
    this.listener.onCursorMove(cursorTime);
  }

  private zoomToSelection(plot: uPlot): void {
    const { left, width } = plot.select;
    if (width > 0) this.listener.onZoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }
}

/** Returns the times and values of `samples`, with increasing times and a null value in each gap. */
function convertToColumns(samples: Sample[]): uPlot.AlignedData {
  const valueByTime = new Map<number, number | null>();
  samples.forEach(([time, value], index) => {
    const previousTime = samples[index - 1]?.[0] ?? time;
    if (time - previousTime > MAX_SAMPLE_GAP_S) valueByTime.set((time + previousTime) / 2, null);
    valueByTime.set(time, value);
  });
  return [[...valueByTime.keys()], [...valueByTime.values()]];
}

function findNearestValue(samples: Sample[], time: number): number | null {
  let [nearestValue, minDistance]: [number | null, number] = [null, MAX_SAMPLE_GAP_S / 2];
  for (const [sampleTime, value] of samples) {
    const distance = Math.abs(sampleTime - time);
    if (distance <= minDistance) [nearestValue, minDistance] = [value, distance];
  }
  return nearestValue;
}

function computeValueRange(min: number | null, max: number | null): [number, number] {
  if (min === null || max === null) return [0, 1];
  const margin = max > min ? 0.08 * (max - min) : Math.max(0.1 * Math.abs(max), MIN_CONSTANT_MARGIN);
  return [min - margin, max + margin];
}

function formatValueTick(value: number): string {
  return formatValue(value, 6);
}

function formatValue(value: number, digitCount = 4): string {
  const magnitude = Math.abs(value);
  const isExponential = magnitude >= 1e5 || (magnitude > 0 && magnitude < 1e-3);
  const rounded = Number(value.toPrecision(digitCount));
  const text = isExponential ? rounded.toExponential() : String(rounded);
  return text.replace(/^-/, "−");
}

/** Formats `times` as the timeline does, with the decimals that their spacing needs. */
function formatTimeTicks(times: number[]): string[] {
  const decimals = [0, 1, 2].find((count) => times.every((time) => +time.toFixed(count) === time)) ?? 3;
  return times.map((time) => (time < 0 ? "" : formatDuration(time, decimals)));
}
