// Keyboard shortcuts. They follow RoboViz, except for keys that the browser reserves.

import { ROBOT_CAMERAS, type CameraRig } from "../camera/rig";
import { PRESETS } from "../camera/poses";
import { preferences, setPreferences, uiState, isSelected, setUiState, getSolidLayer } from "../preferences";
import { sendControl } from "../connection";
import type { ViewerState } from "../protocol";
import { getElement, createElement } from "./dom";
import { toggleDebugDrawings } from "./filter";
import { togglePanel, toggleTopView } from "./settings";
import { SPEEDS, jumpToEvent } from "./transport";

type KeyBinding = [keys: string[], description: string, action: (index: number) => void];

const MOVE_DIRECTIONS = [
  [0, 1, 0],
  [-1, 0, 0],
  [0, -1, 0],
  [1, 0, 0],
  [0, 0, 1],
  [0, 0, -1],
];
const MOVE_STEP_FRACTION = 0.03; // of the camera's target distance, per key repeat

export function bindKeyboard(state: ViewerState, cameraRig: CameraRig): void {
  const bindings = createBindings(state, cameraRig);
  const rows = bindings.map(([keys, description]) =>
    createElement(
      "tr",
      {},
      createElement("td", {}, ...keys.map((key) => createElement("kbd", {}, key === " " ? "Space" : key))),
      createElement("td", {}, description),
    ),
  );
  getElement("#keys").append(...rows);
  addEventListener("keydown", (event) => {
    // A focused select keeps Enter and the arrow keys, which are not shortcuts.
    const isTyping = (event.target as Element).matches("input[type=search], input[type=text], textarea");
    if (isTyping && event.key === "Escape") (event.target as HTMLElement).blur();
    const isActivatingControl =
      event.key === " " && (event.target as Element).matches(":is(button, input):focus-visible");
    if (
      isTyping ||
      isActivatingControl ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      document.querySelector("dialog[open]")
    )
      return;
    const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
    const binding = bindings.find(([keys]) => keys.includes(key));
    binding?.[2](binding[0].indexOf(key));
    if (binding) event.preventDefault();
  });
}

function createBindings(state: ViewerState, cameraRig: CameraRig): KeyBinding[] {
  const toggleCamera = (camera: string) =>
    setPreferences({ camera: preferences.camera === camera ? "director" : camera });
  const changeSpeed = (indexOffset: number) =>
    sendControl({ type: "set_playback", speed: SPEEDS[SPEEDS.indexOf(state.playback.speed) + indexOffset] });
  return [
    [
      ["P"],
      "Play or pause",
      () => sendControl({ type: "set_playback", is_playing: !state.playback.isPlaying }),
    ],
    [
      [",", "."],
      "Step back, forward",
      (index) => sendControl({ type: "step_frame", direction: 2 * index - 1 }),
    ],
    [["X", "C"], "Slower, faster", (index) => changeSpeed(2 * index - 1)],
    [["G", "H"], "Previous, next event of the selected kind", (index) => jumpToEvent(2 * index - 1)],
    [["R"], "Rewind", () => sendControl({ type: "seek", time: 0 })],
    [[..."12345678"], "Fixed cameras", (index) => setPreferences({ camera: Object.keys(PRESETS)[index] })],
    [["9"], "Director", () => setPreferences({ camera: "director" })],
    [[" ", "B"], "Follow the ball, the robot", (index) => toggleCamera(["ball", "robot"][index])],
    [["V", "E"], "Robot's own view, from behind", (index) => toggleCamera(["eyes", "chase"][index])],
    [
      [..."WASD", "PageUp", "PageDown"],
      "Fly",
      (index) =>
        cameraRig.moveFreeCamera(
          ...(MOVE_DIRECTIONS[index].map((component) => component * MOVE_STEP_FRACTION) as [
            number,
            number,
            number,
          ]),
        ),
    ],
    [
      ["M", "F"],
      "2D view at full size, as an inset",
      (index) => (index ? setPreferences({ inset: !preferences.inset }) : toggleTopView()),
    ],
    [["0", "Escape"], "Select the ball, nothing", (index) => selectObject(index ? null : "ball")],
    [["[", "]"], "Select the previous, next robot", (index) => selectAdjacentRobot(state, 2 * index - 1)],
    [
      ["T", "I"],
      "Drawings, numbers on or off",
      (index) =>
        setPreferences(index ? { numbers: !preferences.numbers } : { drawings: !preferences.drawings }),
    ],
    [["L"], "The strategy's debug drawings on or off", toggleDebugDrawings],
    [["Y"], "Side panel on or off", togglePanel],
    [["?", "F1"], "This help", () => getElement<HTMLDialogElement>("#help").showModal()],
  ];
}

function selectObject(selected: "ball" | null): void {
  if (ROBOT_CAMERAS.includes(preferences.camera)) setPreferences({ camera: selected ?? "director" });
  setUiState({ selected, tool: "move" });
}

function selectAdjacentRobot(state: ViewerState, direction: number): void {
  const robots = getSolidLayer(state)?.robots.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]) ?? [];
  const next = robots.at(
    (robots.findIndex(([team, id]) => isSelected(team, id)) + direction) % robots.length,
  );
  setUiState({ selected: next ? [next[0], next[1]] : uiState.selected });
}
