// The tabular panels: statistics, events, robots and problems.

import { isSelected, setUiState } from "../preferences";
import { sendControl } from "../connection";
import type { ViewerState, TableView } from "../protocol";
import { getElement, createElement, formatDuration, setText, getTeamClass } from "./dom";

const MAX_LISTED_EVENTS = 1000;

let renderedEventsKey = "";

export function updateStatistics({ columns, rows }: TableView): void {
  const createComparisonRow = (left: unknown, middle: unknown, right: unknown) =>
    createElement(
      "div",
      { className: "comparison" },
      createElement("b", {}, `${left ?? "–"}`),
      createElement("span", {}, `${middle}`),
      createElement("b", {}, `${right ?? "–"}`),
    );
  const bars = rows.flatMap(([name, left, right]) => {
    const bar = createElement(
      "div",
      { className: "bar" },
      createElement("i", { className: "team0" }),
      createElement("i", { className: "team1" }),
    );
    [left, right].forEach(
      (value, team) => ((bar.children[team] as HTMLElement).style.flexGrow = String(value ?? 0)),
    );
    return [createComparisonRow(left, name, right), bar];
  });
  getElement("#statistics").replaceChildren(
    ...(rows.length ? [createComparisonRow(columns[1], columns[0], columns[2]), ...bars] : []),
  );
}

export function updateEvents(state: ViewerState): void {
  const { events, playback } = state;
  const filter = getElement<HTMLSelectElement>("#event-filter");
  filter.onchange = () => updateEvents(state);
  const kinds = filter.value.split(",");
  const listedEvents = events
    .filter(([, kind]) => !filter.value || kinds.includes(kind))
    .slice(-MAX_LISTED_EVENTS);
  // Replacing unchanged rows would cancel a click in progress.
  const key = JSON.stringify([listedEvents, playback.canRewind]);
  if (renderedEventsKey === key) return;
  renderedEventsKey = key;
  const rows = listedEvents.map(([time, kind, team, text, leadInS]) =>
    createElement(
      "button",
      {
        className: `${kind} ${getTeamClass(team)}`,
        disabled: !playback.canRewind,
        onclick: () => sendControl({ type: "seek", time: time - leadInS }),
      },
      createElement("time", {}, formatDuration(time)),
      createElement("span", {}, text),
    ),
  );
  getElement("#events").replaceChildren(...rows.reverse());
}

export function updateRobots({ columns, rows }: TableView): void {
  const createCell = (value: string | number | null, column: string) =>
    createElement(
      "td",
      {},
      typeof value === "number"
        ? value.toFixed(column.endsWith("°") || Math.abs(value) >= 100 ? 0 : 2).replace(/^-(?=[0.]*$)/, "")
        : (value ?? ""),
    );
  const bodyRows = rows.map((row) => {
    const [team, id] = row as number[];
    const cells = row.slice(2).map((value, index) => createCell(value, columns[index + 2]));
    const idCell = createElement(
      "th",
      {},
      createElement("span", { className: `robot-id ${getTeamClass(team)}` }, String(id)),
    );
    // Use pointerdown, because the row is replaced several times a second, often before a click completes.
    return createElement(
      "tr",
      {
        className: isSelected(team, id) ? "on" : "",
        onpointerdown: () => setUiState({ selected: [team, id] }),
      },
      idCell,
      ...cells,
    );
  });
  const headerRow = createElement(
    "tr",
    {},
    ...["", ...columns.slice(2)].map((name) =>
      createElement("th", {}, name.replaceAll("_", " ").replace(" °", "°")),
    ),
  );
  getElement("#robots").replaceChildren(...(bodyRows.length ? [headerRow, ...bodyRows] : []));
}

export function updateProblems({ problems }: ViewerState): void {
  const total = problems.reduce((sum, [, count]) => sum + count, 0);
  getElement("#problem-badge").hidden = total === 0;
  setText("#problem-badge", `${total.toLocaleString("en")} ${total === 1 ? "problem" : "problems"}`);
  getElement("#problems").replaceChildren(
    ...problems.map(([text, count]) =>
      createElement("li", {}, text, createElement("b", {}, count.toLocaleString("en"))),
    ),
  );
}
