// Selects, drags and kicks with mouse or touch input.

import { Plane, Raycaster, Vector2, Vector3 } from "three";
import { uiState, setUiState, getSolidLayer } from "../preferences";
import { sendControl } from "../connection";
import type { Point, RobotKey, ViewerState } from "../protocol";
import { projectToScreen } from "../scene/captions";
import type { EyeView } from "../scene/renderer";

const PICK_RADIUS_PX = 16;
const DRAG_THRESHOLD_PX = 4; // a shorter pointer movement is a click
const MAX_GROUND_DISTANCE_M = 100;

type ScreenPosition = Pick<PointerEvent, "offsetX" | "offsetY">;

interface DragState {
  body: RobotKey | "ball";
  screenStart: Point; // in CSS pixels
  offset: Point; // from the ground point under the pointer to the body
  position: Point | null; // null until the pointer has moved beyond the drag threshold
}

export class PointerController {
  aim: Point | null = null;
  private drag: DragState | null = null;

  constructor(
    private readonly canvas: HTMLElement,
    private readonly state: ViewerState,
    private readonly getEyeViews: () => EyeView[],
    private readonly invalidate: () => void,
  ) {
    // Listen in the capture phase, so that dragging a body never reaches the camera controls.
    canvas.addEventListener("pointerdown", (event) => this.handlePointerDown(event), { capture: true });
    canvas.addEventListener("pointermove", (event) => this.handlePointerMove(event));
    canvas.addEventListener("pointerleave", () => this.setAim(null));
    for (const name of ["pointerup", "pointercancel"])
      canvas.addEventListener(name, () => this.handlePointerUp());
  }

  get isDragging(): boolean {
    return this.drag !== null;
  }

  /** Teleports the dragged body to the pointer. Called every frame, because the simulation keeps running. */
  sendDragPosition(): void {
    if (!this.drag?.position) return;
    const [x, y] = this.drag.position;
    sendControl({ type: "teleport_object", robot: this.drag.body === "ball" ? null : this.drag.body, x, y });
  }

  private handlePointerDown(event: PointerEvent): void {
    if (event.button !== 0 || !event.isPrimary) return;
    const groundPoint = this.state.playback.canControlSimulation ? this.intersectGround(event) : null;
    if (groundPoint && this.applyTool(event, groundPoint)) return event.stopImmediatePropagation();
    const hit = this.pickBody(event);
    if (!hit) return;
    setUiState({ selected: hit.body });
    if (!groundPoint) return;
    event.stopImmediatePropagation();
    this.canvas.setPointerCapture(event.pointerId);
    const offset: Point = [hit.x - groundPoint[0], hit.y - groundPoint[1]];
    this.drag = { body: hit.body, screenStart: [event.offsetX, event.offsetY], offset, position: null };
  }

  /** Applies the selected tool, or RoboViz's modifier-key action, at a point. Returns true if one applied. */
  private applyTool(event: PointerEvent, [x, y]: Point): boolean {
    const tool = event.altKey ? (event.shiftKey ? "chip" : "kick") : uiState.tool;
    if (tool === "kick" || tool === "chip")
      sendControl({ type: "kick_ball", x, y, is_chip: tool === "chip" });
    else if (tool !== "move") sendControl({ type: "issue_referee_command", command: tool, position: [x, y] });
    else if (event.ctrlKey || event.metaKey)
      sendControl({
        type: "teleport_object",
        robot: Array.isArray(uiState.selected) ? uiState.selected : null,
        x,
        y,
      });
    else return false;
    this.aim = null;
    setUiState({ tool: "move" });
    return true;
  }

  private handlePointerMove(event: PointerEvent): void {
    const { drag } = this;
    const groundPoint = this.state.playback.canControlSimulation ? this.intersectGround(event) : null;
    if (
      drag &&
      groundPoint &&
      (drag.position ||
        Math.hypot(event.offsetX - drag.screenStart[0], event.offsetY - drag.screenStart[1]) >
          DRAG_THRESHOLD_PX)
    ) {
      drag.position = [groundPoint[0] + drag.offset[0], groundPoint[1] + drag.offset[1]];
      this.invalidate();
    }
    const isAiming = groundPoint && (uiState.tool !== "move" || event.altKey);
    this.setAim(isAiming ? groundPoint : null);
    this.canvas.style.cursor = isAiming
      ? "crosshair"
      : drag
        ? "grabbing"
        : !this.pickBody(event)
          ? ""
          : groundPoint
            ? "grab"
            : "pointer";
  }

  private handlePointerUp(): void {
    if (!this.drag) return;
    this.sendDragPosition();
    this.drag = null;
    this.invalidate();
  }

  private setAim(aim: Point | null): void {
    if (aim || this.aim) this.invalidate();
    this.aim = aim;
  }

  private findEyeView(event: ScreenPosition): EyeView | undefined {
    return this.getEyeViews().findLast((eyeView, index) => index === 0 || eyeView.left <= event.offsetX);
  }

  intersectGround(event: ScreenPosition): Point | null {
    const eyeView = this.findEyeView(event);
    if (!eyeView) return null;
    const raycaster = new Raycaster();
    raycaster.setFromCamera(
      new Vector2(
        (2 * (event.offsetX - eyeView.left)) / eyeView.width - 1,
        1 - (2 * event.offsetY) / eyeView.height,
      ),
      eyeView.camera,
    );
    const hit = raycaster.ray.intersectPlane(new Plane(new Vector3(0, 0, 1)), new Vector3());
    return hit && hit.length() < MAX_GROUND_DISTANCE_M ? [hit.x, hit.y] : null;
  }

  /** Returns the body nearest to the pointer of `event`, if it is within the pick radius. */
  private pickBody(event: PointerEvent): { body: RobotKey | "ball"; x: number; y: number } | undefined {
    const [eyeView, layer] = [this.findEyeView(event), getSolidLayer(this.state)];
    if (!eyeView || !layer) return undefined;
    const bodies = [
      ...layer.balls.map(([x, y, z]) => ({ body: "ball" as const, x, y, z })),
      ...layer.robots.map(([team, id, x, y, z]) => ({ body: [team, id] as RobotKey, x, y, z })),
    ];
    const candidates = bodies.flatMap((body) => {
      const [screenCenter, screenBase] = [body.z, 0].map((z) => projectToScreen(eyeView, body.x, body.y, z));
      const distancePx = screenCenter
        ? Math.hypot(screenCenter[0] - event.offsetX, screenCenter[1] - event.offsetY)
        : Infinity;
      return distancePx <
        PICK_RADIUS_PX + (screenCenter && screenBase ? Math.abs(screenCenter[1] - screenBase[1]) : 0)
        ? [{ ...body, distancePx }]
        : [];
    });
    return candidates.sort((a, b) => a.distancePx - b.distancePx)[0];
  }
}
