// The controls of `golazo play --practice`: referee commands, the prompt, and the area's corner handles.

import { sendControl } from "../connection";
import type { Area, Point, ViewerState } from "../protocol";
import { createElement, getElement, showToast } from "./dom";

const COMMANDS = [
  ["halt", "Halt"],
  ["stop", "Stop"],
  ["force_start", "Force start"],
  ["auto", "Auto game"],
  ["prepare_kickoff", "Kick-off"],
  ["prepare_penalty", "Penalty"],
  ["normal_start", "Normal start"],
  ["direct_free", "Free kick"],
  ["ball_placement", "Place ball…"],
  ["swap_sides", "Swap sides"],
] as const;
const CORNERS = [
  [0, 1],
  [2, 1],
  [2, 3],
  [0, 3],
] as const; // the indices of each corner's x and y in an `Area`
const GRID_M = 0.05;

export interface GroundProjection {
  toScreen(point: Point): Point | null; // CSS pixels in the viewport, or null outside it
  toGround(point: Point): Point | null;
}

export class PracticeControls {
  private readonly prompt = createElement("p", { role: "status" });
  private readonly buttons = COMMANDS.map(([name, label]) =>
    createElement("button", { name, onclick: () => this.submitCommand(name) }, label),
  );
  private readonly panel = createElement("div", { id: "practice", hidden: true }, ...this.buttons, this.prompt);
  private readonly handles = CORNERS.map((corner) => this.createHandle(corner));
  private readonly outline = document.createElementNS("http://www.w3.org/2000/svg", "polygon");
  private draggedArea: Area | null = null;
  private isSelectingTarget = false;

  constructor(
    private readonly state: ViewerState,
    private readonly projection: GroundProjection,
  ) {
    const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    svg.id = "area-outline";
    svg.append(this.outline);
    getElement("#viewport").append(svg, this.panel, ...this.handles);
    getElement("#viewport").addEventListener("pointerdown", (event) => this.selectTarget(event), true);
  }

  /** Updates the panel and moves the handles. Call it after the state or the camera has changed. */
  updateControls(): void {
    const { playback, team } = this.state;
    const status = playback.isLive ? team.practice : undefined;
    this.panel.hidden = !status;
    for (const button of this.buttons) {
      button.disabled = !playback.canControlTeam || !!status?.isOverridden;
      const isActive = button.name === "auto" ? status?.isAutomatic : button.name === "ball_placement" && this.isSelectingTarget;
      button.classList.toggle("on", !!isActive);
    }
    const text = !playback.canControlTeam
      ? "read-only: open the control address that golazo play printed"
      : status?.isOverridden
        ? "a game controller is active"
        : (status?.prompt ?? "");
    if (this.prompt.textContent !== text) this.prompt.textContent = text;
    const area = playback.canControlTeam && status ? (this.draggedArea ?? status.area) : null;
    const points = CORNERS.map(([x, y]) => area && this.projection.toScreen([area[x], area[y]]));
    points.forEach((point, index) => {
      this.handles[index].hidden = !point;
      if (point) this.handles[index].style.translate = `${point[0]}px ${point[1]}px`;
    });
    this.outline.setAttribute("points", this.draggedArea ? points.filter(Boolean).join(" ") : "");
  }

  private submitCommand(name: string): void {
    this.isSelectingTarget = name === "ball_placement" && !this.isSelectingTarget;
    if (this.isSelectingTarget) showToast("Click the ball's target on the field.");
    else if (name !== "ball_placement") sendControl({ type: "submit_practice_command", line: name });
    this.updateControls();
  }

  private selectTarget(event: PointerEvent): void {
    const point = this.isSelectingTarget && event.target === getElement("#scene") && this.getGroundPoint(event);
    if (!point) return;
    event.stopPropagation();
    this.isSelectingTarget = false;
    const line = `ball_placement ${point.map((value) => value.toFixed(2)).join(" ")}`;
    sendControl({ type: "submit_practice_command", line });
  }

  private createHandle([xIndex, yIndex]: readonly [number, number]): HTMLElement {
    const handle = createElement("div", { className: "area-handle", title: "Drag to resize the practice area", hidden: true });
    handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (event) => {
      const point = handle.hasPointerCapture(event.pointerId) && this.getGroundPoint(event);
      if (!point || !this.state.team.practice) return;
      const area: Area = [...this.state.team.practice.area];
      [area[xIndex], area[yIndex]] = point.map((value) => Math.round(value / GRID_M) * GRID_M);
      this.draggedArea = area;
      this.updateControls();
    };
    // The area is sent on release, so that the robots do not follow the intermediate ones.
    handle.onpointerup = () => this.draggedArea && sendControl({ type: "set_practice_area", area: this.draggedArea });
    handle.onlostpointercapture = () => {
      this.draggedArea = null;
      this.updateControls();
    };
    return handle;
  }

  private getGroundPoint(event: PointerEvent): Point | null {
    const { left, top } = getElement("#viewport").getBoundingClientRect();
    return this.projection.toGround([event.clientX - left, event.clientY - top]);
  }
}
