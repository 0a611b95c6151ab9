// The manual driving bar of `golazo play --practice`. While enabled, it repeats the state of the controls.

import { sendControl } from "../connection";
import type { Point, ViewerState } from "../protocol";
import { createCheckbox, createElement, getElement } from "./dom";
import { ManualInput } from "./manual_input";

const SEND_PERIOD_MS = 15; // the control loop stops the robot 90 ms after the last input
const HINT = "Hold Space. WASD drive, Q E turn, K kick, L chip, J dribble, or click the field.";

export class ManualPanel {
  private readonly robot = createSelect("Robot", []);
  private readonly frame = createSelect("Frame", [["robot", "Robot frame"], ["field", "Field frame"]]);
  private readonly speed = createSelect("Speed limit", [0.5, 1, 1.5, 2].map((speed) => [`${speed}`, `${speed} m/s`]));
  private readonly kickSpeed = createSelect("Kick speed", [2, 3, 4, 6].map((speed) => [`${speed}`, `Kick ${speed} m/s`]));
  private readonly holdButton = createElement("button", { id: "dead-man" }, "Hold to drive");
  private readonly message = createElement("p", { role: "status" });
  private readonly options = createElement(
    "div", { hidden: true }, this.robot, this.frame, this.speed, this.kickSpeed, this.holdButton, this.message,
  );
  private readonly toggle = createCheckbox("Manual", false, (isChecked) => this.setEnabled(isChecked));
  private readonly bar = createElement("div", { id: "manual", hidden: true }, this.toggle, this.options);
  private readonly input = new ManualInput(this.holdButton, () => this.isEnabled, () => this.sendInput());
  private isEnabled = false;
  private target: Point | null = null;

  constructor(
    private readonly state: ViewerState,
    getGroundPoint: (event: PointerEvent) => Point | null,
  ) {
    getElement("#viewport").after(this.bar);
    const selectTarget = (event: PointerEvent) => {
      if (event.button !== 0 || event.target !== getElement("#scene")) return;
      if (!this.isEnabled || !this.input.readState().isHeld) return;
      event.stopPropagation();
      this.target = getGroundPoint(event);
    };
    getElement("#viewport").addEventListener("pointerdown", selectTarget, true);
    setInterval(() => this.sendInput(), SEND_PERIOD_MS);
  }

  updateControls(): void {
    const { playback, team } = this.state;
    const status = playback.isLive && playback.canControlTeam ? team.manual : undefined;
    this.bar.hidden = !status;
    if (!status) return this.isEnabled ? this.setEnabled(false) : undefined;
    if ([...this.robot.options].map((option) => option.value).join() !== status.robotIds.join())
      this.robot.replaceChildren(...status.robotIds.map((id) => new Option(`Robot ${id}`, `${id}`)));
    this.holdButton.classList.toggle("on", status.drivenId !== null);
    this.message.classList.toggle("refused", !!status.message);
    const text = status.message || (status.drivenId === null ? HINT : `Driving robot ${status.drivenId}`);
    if (this.message.textContent !== text) this.message.textContent = text;
  }

  private setEnabled(isEnabled: boolean): void {
    this.input.resetInput();
    this.isEnabled = this.toggle.querySelector("input")!.checked = isEnabled;
    this.options.hidden = !isEnabled;
    this.speed.selectedIndex = 0;
    this.sendInput();
    dispatchEvent(new Event("resize"));
  }

  private sendInput(): void {
    if (!this.isEnabled) return;
    const { isHeld, stick: [right, up], spin, isKicking, isChipping, isDribbling } = this.input.readState();
    if (!isHeld || right || up) this.target = null;
    sendControl({
      type: "drive_robot",
      sent_at: performance.now() / 1000,
      is_held: isHeld,
      robot_id: +this.robot.value,
      frame: this.frame.value,
      direction: this.frame.value === "field" ? [right, up] : [up, -right],
      spin,
      target: this.target,
      max_speed: +this.speed.value,
      kick_speed: isKicking || isChipping ? +this.kickSpeed.value : 0,
      is_chip: isChipping,
      is_dribbling: isDribbling,
    });
  }
}

function createSelect(label: string, options: [value: string, text: string][]): HTMLSelectElement {
  return createElement("select", { ariaLabel: label }, ...options.map(([value, text]) => new Option(text, value)));
}
