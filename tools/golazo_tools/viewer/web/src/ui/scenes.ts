// Saves the displayed moment as a scenario test, or continues it in the simulator.

import { getToken, sendControl } from "../connection";
import type { TimelineEvent, ViewerState } from "../protocol";
import { createElement, formatDuration, getElement, getTeamClass, setText } from "./dom";

const DEFAULT_DURATION_S = 5;
const MAX_GOAL_DELAY_S = 30; // a goal this soon after the moment determines the default team and duration
const GOAL_MARGIN_S = 2;
const SHOT_DELAY_S = 0.05; // after the last touch, at which the ball has its new velocity
const TEAM_LABELS = ["Blue", "Yellow"];

const dialog = getElement<HTMLDialogElement>("#test-dialog");
const form = getElement<HTMLFormElement>("#test-form");
const startSelect = getElement<HTMLSelectElement>("#test-start");
const durationInput = getElement<HTMLInputElement>("#test-duration");
const saveButton = getElement<HTMLButtonElement>("#test-save");

export function bindSceneControls(state: ViewerState): void {
  for (const action of ["start", "restart", "close"] as const)
    getElement(`#continuation-${action}`).onclick = (event) => {
      if (event.detail <= 1) sendControl({ type: "control_continuation", action });
    };
  getElement("#test-open").onclick = () => openTestDialog(state);
  getElement("#test-cancel").onclick = () => dialog.close();
}

export function updateSceneControls({ playback }: ViewerState): void {
  getElement("#scene-controls").hidden = !playback.canUseMoments;
  getElement("#continuation").hidden = playback.continuationOrigin === null;
  setText("#continuation-origin", playback.continuationOrigin ?? "");
}

function openTestDialog(state: ViewerState): void {
  const { time } = state.playback;
  sendControl({ type: "set_playback", is_playing: false });
  const goal = findNextGoal(state.events, time);
  const concedingTeam = goal && 1 - goal[2]!;
  const defaultTeam = concedingTeam ?? Math.max(state.strategies.findIndex((name) => name !== "golazo"), 0);
  getElement("#test-teams").replaceChildren(
    ...TEAM_LABELS.map((label, team) => {
      const details = [`Strategy: ${state.strategies[team]}`];
      if (goal && team === concedingTeam) details.push("concedes the next goal");
      return createElement(
        "label",
        { className: getTeamClass(team) },
        createElement("input", { type: "radio", name: "team", value: `${team}`, checked: team === defaultTeam }),
        createElement(
          "span",
          {},
          state.scoreboard?.teams[team].name || label,
          createElement("small", {}, details.join(" · ")),
        ),
      );
    }),
  );
  // From an earlier moment the simulated teams decide differently, so the goal seldom recurs.
  const shot = goal && findScoringShot(state.events, goal);
  const createOption = (label: string, startTime: number) =>
    createElement("option", { value: `${startTime}` }, `${label}, ${formatDuration(startTime, 1)}`);
  startSelect.replaceChildren(
    ...(shot ? [createOption("The scoring shot", shot[0] + SHOT_DELAY_S)] : []),
    createOption("This moment", time),
  );
  const showStart = () => {
    const startTime = Number(startSelect.value);
    const endTime = goal && startTime === time ? goal[0] + GOAL_MARGIN_S : startTime;
    durationInput.valueAsNumber = Math.max(DEFAULT_DURATION_S, Math.ceil(endTime - startTime));
    if (!state.playback.isFollowingLive) sendControl({ type: "seek", time: startTime });
  };
  (startSelect.onchange = showStart)();
  form.onsubmit = (event) => {
    event.preventDefault();
    saveTest(Number(startSelect.value));
  };
  showStep("Save a scenario test", false);
  dialog.showModal();
}

function findNextGoal(events: TimelineEvent[], time: number): TimelineEvent | undefined {
  return events.find(
    ([eventTime, kind, team]) =>
      kind === "goal" && team !== null && time < eventTime && eventTime < time + MAX_GOAL_DELAY_S,
  );
}

/** Returns the shot of `goal`, which a real referee may award long after it. */
function findScoringShot(events: TimelineEvent[], [goalTime, , scorer]: TimelineEvent): TimelineEvent | undefined {
  const event = events.findLast(
    ([time, kind, team]) => time <= goalTime && (kind === "restart" || (kind === "shot" && team === scorer)),
  );
  return event?.[1] === "shot" ? event : undefined;
}

async function saveTest(time: number): Promise<void> {
  const team = Number(new FormData(form).get("team"));
  saveButton.disabled = true;
  try {
    const response = await fetch(`api/scene-test?token=${getToken()}`, {
      method: "POST",
      body: JSON.stringify({ time, team, duration_s: durationInput.valueAsNumber }),
    });
    if (!response.ok) return setText("#test-error", await response.text());
    const { command, source } = await response.json();
    setText("#test-command", command);
    setText("#test-source", source);
    showStep("Test saved", true);
  } catch {
    setText("#test-error", "cannot save the test: the viewer does not respond");
  } finally {
    saveButton.disabled = false;
  }
}

function showStep(title: string, isSaved: boolean): void {
  setText("#test-title", title);
  setText("#test-error", "");
  form.hidden = isSaved;
  getElement("#test-result").hidden = !isSaved;
}
