// The scoreboard (score, clock, command, cards and fouls), and the banners of recent events.

import type { ViewerState, TeamScore } from "../protocol";
import { getElement, createElement, formatDuration, setText, getTeamClass } from "./dom";

const BANNER_DURATION_S = 6;
const MAX_BANNERS = 3;
const MAX_CARD_TIMERS = 3;
let renderedBannersKey = "";

export function updateScoreboard({ scoreboard, field }: ViewerState): void {
  document.body.classList.toggle("humanoid", field.is_humanoid);
  getElement("#scoreboard").hidden = !scoreboard;
  if (!scoreboard) return;
  scoreboard.teams.forEach((team, index) => {
    setText(`#name${index}`, team.name);
    setText(`#score${index}`, String(team.score));
    getElement(`#record${index}`).replaceChildren(...createFoulAndCardElements(team));
  });
  setText("#clock", scoreboard.clock === null ? "–:––" : formatDuration(scoreboard.clock));
  setText("#period", scoreboard.stage);
  setText("#command", scoreboard.command);
  getElement("#command").className = `${scoreboard.phase} ${getTeamClass(scoreboard.command_team)}`;
}

export function updateBanners({ events, playback }: ViewerState): void {
  const recentEvents = events.filter(
    ([time, kind]) =>
      (kind === "goal" || kind === "foul") && time <= playback.time && playback.time < time + BANNER_DURATION_S,
  );
  if (renderedBannersKey === JSON.stringify(recentEvents)) return;
  renderedBannersKey = JSON.stringify(recentEvents);
  const lastGoal = recentEvents.findLast(([, kind]) => kind === "goal"); // earlier ones state an old score
  const rows = recentEvents
    .filter((event) => event[1] !== "goal" || event === lastGoal)
    .slice(-MAX_BANNERS)
    .map(([, kind, team, text]) =>
      createElement("div", { className: `${kind} ${getTeamClass(team)}` }, text),
    );
  getElement("#banners").replaceChildren(...rows);
}

function createFoulAndCardElements(team: TeamScore): HTMLElement[] {
  const createCard = (color: string, text: string) =>
    createElement("span", { className: `card ${color}`, title: `${color} cards` }, text);
  return [
    ...(team.fouls
      ? [createElement("span", {}, `${team.fouls} ${team.fouls === 1 ? "foul" : "fouls"}`)]
      : []),
    ...(team.yellow_cards ? [createCard("yellow", String(team.yellow_cards))] : []),
    ...team.card_times
      .slice(0, MAX_CARD_TIMERS)
      .map((seconds) => createElement("span", { className: "timer" }, formatDuration(seconds))),
    ...(team.red_cards ? [createCard("red", String(team.red_cards))] : []),
  ];
}
