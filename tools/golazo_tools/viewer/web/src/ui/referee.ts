// The simulation controls: the kick tools and the referee commands.

import { uiState, setUiState } from "../preferences";
import { sendControl } from "../connection";
import type { AvailableCommand, ViewerState } from "../protocol";
import { getElement, createElement, getTeamClass, showToast } from "./dom";

const toolButtons = document.querySelectorAll<HTMLButtonElement>("[data-tool]");
for (const button of toolButtons) button.onclick = () => setUiState({ tool: button.dataset.tool });

export function updateReferee({ availableCommands }: ViewerState): void {
  const createButtons = (team: number | null) =>
    availableCommands.filter((command) => command[2] === team).map(createCommandButton);
  getElement("#commands").replaceChildren(...createButtons(null));
  getElement("#team-commands").replaceChildren(
    ...[0, 1].map((team) => createElement("div", {}, ...createButtons(team))),
  );
  for (const button of toolButtons) button.classList.toggle("on", button.dataset.tool === uiState.tool);
}

function createCommandButton([command, label, team, needsPosition]: AvailableCommand): HTMLElement {
  const onclick = (event: MouseEvent) => {
    if (event.detail > 1) return; // a double click issues the command once
    if (needsPosition) {
      setUiState({ tool: command });
      showToast("Click the target position on the field.");
    } else if (command !== "(killsim)" || confirm("Stop the server?"))
      sendControl({ type: "issue_referee_command", command });
  };
  return createElement(
    "button",
    { onclick, className: `${getTeamClass(team)} ${uiState.tool === command ? "on" : ""}` },
    label,
  );
}
