// The emergency stop of `golazo play`. It has its own bar, so that no panel covers it.

import { sendControl } from "../connection";
import type { ViewerState } from "../protocol";
import { createElement, getElement } from "./dom";

export class EmergencyStopBar {
  // The second button is in the help dialog, which makes the rest of the page inert.
  private readonly stopButtons = [createStopButton(), createStopButton()];
  // A separate button, so that a double click cannot release the stop.
  private readonly releaseButton = createElement(
    "button",
    { id: "emergency-release", onclick: () => sendControl({ type: "set_emergency_stop", is_engaged: false }) },
    "Release",
  );
  private readonly bar = createElement("div", { id: "emergency", hidden: true }, this.stopButtons[0], this.releaseButton);

  constructor(private readonly state: ViewerState) {
    getElement("main").prepend(this.bar);
    getElement("#help").prepend(this.stopButtons[1]);
  }

  updateControls(isConnected: boolean): void {
    const isEngaged = this.state.team.isEmergencyStopEngaged;
    const unavailableReason = !isConnected ? "no connection" : !this.state.playback.canControlTeam ? "read-only page" : "";
    const text = `Emergency stop${isEngaged ? " engaged" : ""}${unavailableReason && ` (${unavailableReason})`}`;
    this.bar.hidden = this.stopButtons[1].hidden = isEngaged === undefined;
    this.releaseButton.hidden = !isEngaged;
    this.releaseButton.disabled = !!unavailableReason;
    for (const button of this.stopButtons) {
      button.disabled = !!unavailableReason;
      button.classList.toggle("engaged", !!isEngaged);
      if (button.textContent !== text) button.textContent = text;
    }
  }
}

function createStopButton(): HTMLButtonElement {
  const engageStop = () => sendControl({ type: "set_emergency_stop", is_engaged: true });
  // A second finger produces no click, and the keyboard no pointer event.
  return createElement("button", { className: "emergency-stop", onpointerdown: engageStop, onclick: engageStop });
}
