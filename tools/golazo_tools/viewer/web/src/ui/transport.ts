// The playback controls: play, step, speed, the timeline with its events, and jumps between events.

import { sendControl } from "../connection";
import type { EventKind, ViewerState } from "../protocol";
import { getElement, createElement, formatDuration, prepareCanvas, setText } from "./dom";

export const SPEEDS = [-10, -4, -1, -0.25, 0.1, 0.25, 0.5, 1, 2, 4, 10];
const TICK_STYLES: Partial<Record<EventKind, [color: string, height: number, width: number]>> = {
  restart: ["#66758a", 4, 1],
  shot: ["#3ddbb0", 6, 1],
  foul: ["#ff8a65", 7, 2],
  goal: ["#ffffff", 11, 3],
};

const slider = getElement<HTMLInputElement>("#timeline");
const speedSelect = getElement<HTMLSelectElement>("#speed");
const skipCheckbox = getElement<HTMLInputElement>("#skip");
let [isScrubbing, renderedSpeed] = [false, NaN];

export function jumpToEvent(direction: number): void {
  sendControl({
    type: "jump_to_event",
    direction,
    kind: getElement<HTMLSelectElement>("#jump-kind").value as EventKind,
  });
}

export function bindTransport(state: ViewerState): void {
  speedSelect.append(
    ...SPEEDS.map((value) =>
      createElement("option", { value: String(value) }, `${value}×`.replace("-", "−")),
    ),
  );
  speedSelect.onchange = () => sendControl({ type: "set_playback", speed: Number(speedSelect.value) });
  skipCheckbox.onchange = () => sendControl({ type: "set_playback", skip_stoppages: skipCheckbox.checked });
  slider.oninput = () =>
    sendControl({ type: "seek", time: slider.value === slider.max ? null : slider.valueAsNumber });
  slider.onpointerdown = () => (isScrubbing = true);
  slider.onpointerup = slider.onpointercancel = () => (isScrubbing = false);
  getElement("#play").onclick = () =>
    sendControl({ type: "set_playback", is_playing: !state.playback.isPlaying });
  getElement("#back").onclick = () => sendControl({ type: "step_frame", direction: -1 });
  getElement("#forward").onclick = () => sendControl({ type: "step_frame", direction: 1 });
  getElement("#previous").onclick = () => jumpToEvent(-1);
  getElement("#next").onclick = () => jumpToEvent(1);
  getElement("#live").onclick = () => {
    sendControl({ type: "seek", time: null });
    sendControl({ type: "set_playback", is_playing: true, speed: 1 });
  };
}

export function updateTransport({ playback, events }: ViewerState): void {
  getElement("#transport").hidden = !playback.canRewind;
  if (!playback.canRewind) return;
  if (!isScrubbing) Object.assign(slider, { min: playback.start, max: playback.end, value: playback.time });
  if (renderedSpeed !== playback.speed) speedSelect.value = String((renderedSpeed = playback.speed));
  skipCheckbox.checked = playback.skipStoppages;
  getElement("#play").ariaLabel = playback.isPlaying ? "Pause" : "Play";
  getElement("#live").hidden = !playback.isLive;
  getElement("#live").classList.toggle("on", playback.isFollowingLive && playback.isPlaying);
  setText(
    "#time",
    `${formatDuration(playback.time, 2)} / ${formatDuration(playback.end)}${playback.isLoading ? "…" : ""}`,
  );
  const canvas = getElement<HTMLCanvasElement>("#ticks");
  const context = prepareCanvas(canvas);
  for (const [time, kind] of events) {
    const style = TICK_STYLES[kind];
    if (!style) continue;
    const [color, height, width] = style;
    context.fillStyle = color;
    context.fillRect(
      ((time - playback.start) / (playback.end - playback.start)) * (canvas.clientWidth - width),
      canvas.clientHeight - height,
      width,
      height,
    );
  }
}
