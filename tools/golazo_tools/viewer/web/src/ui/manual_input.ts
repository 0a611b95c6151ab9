// Reads the keyboard, the gamepad and the on-screen dead-man button for manual driving.

import type { Point } from "../protocol";

const KEYS = new Set(["Space", ...[..."WASDQEJKL"].map((letter) => `Key${letter}`)]);
const GAMEPAD_BUTTONS = { kick: 0, chip: 1, dribble: 2, deadMan: 4 }; // of the standard mapping
const STICK_DEAD_ZONE = 0.15;

export interface ManualInputState {
  isHeld: boolean;
  stick: Point; // right and up, from -1 to 1
  spin: number;
  isKicking: boolean;
  isChipping: boolean;
  isDribbling: boolean;
}

export class ManualInput {
  private readonly pressedKeys = new Set<string>();
  private isButtonHeld = false;
  private isGamepadArmed = false; // its dead-man control was released since the last reset

  /** `onChange` is called after each event. The keys keep their shortcuts unless `isEnabled()`. */
  constructor(button: HTMLElement, isEnabled: () => boolean, private readonly onChange: () => void) {
    const handleKey = (event: KeyboardEvent) => {
      if (!isEnabled()) return;
      // A browser shortcut can suppress the keyup events of the held keys.
      if (event.ctrlKey || event.metaKey || event.altKey) return this.resetInput();
      const isTyping = (event.target as Element).matches("input[type=search], input[type=text], textarea");
      if (!KEYS.has(event.code)) return;
      if (event.type === "keyup") this.pressedKeys.delete(event.code);
      else if (!event.repeat && !isTyping) this.pressedKeys.add(event.code);
      if (!isTyping) event.preventDefault();
      event.stopImmediatePropagation();
      if (!event.repeat) onChange();
    };
    for (const name of ["keydown", "keyup"] as const) addEventListener(name, handleKey, true);
    for (const name of ["blur", "pagehide", "visibilitychange", "contextmenu", "gamepaddisconnected"])
      addEventListener(name, () => this.resetInput());
    for (const name of ["pointerdown", "pointerup", "pointercancel", "pointerleave"] as const)
      button.addEventListener(name, (event) => {
        this.isButtonHeld = name === "pointerdown" && event.button === 0;
        onChange();
      });
    button.addEventListener("contextmenu", (event) => {
      event.preventDefault(); // a long touch would open the menu
      event.stopPropagation();
    });
  }

  /** Treats every control as released until it is pressed again. */
  resetInput(): void {
    this.pressedKeys.clear();
    this.isButtonHeld = this.isGamepadArmed = false;
    this.onChange();
  }

  readState(): ManualInputState {
    const hasFocus = document.hasFocus() && !document.hidden;
    const gamepad = navigator.getGamepads?.().find((candidate) => candidate?.mapping === "standard");
    const isPressed = (index: number) => !!gamepad?.buttons[index]?.pressed;
    this.isGamepadArmed = hasFocus && !!gamepad && (this.isGamepadArmed || !isPressed(GAMEPAD_BUTTONS.deadMan));
    const isGamepadHeld = this.isGamepadArmed && isPressed(GAMEPAD_BUTTONS.deadMan);
    const readAxis = (positiveKey: string, negativeKey: string, axisIndex: number, sign: number) => {
      const value = isGamepadHeld ? sign * (gamepad?.axes[axisIndex] ?? 0) : 0;
      const magnitude = Math.min(1, Math.max(0, Math.abs(value) - STICK_DEAD_ZONE) / (1 - STICK_DEAD_ZONE));
      return +this.pressedKeys.has(positiveKey) - +this.pressedKeys.has(negativeKey) || Math.sign(value) * magnitude;
    };
    const readButton = (key: string, index: number) => this.pressedKeys.has(key) || (isGamepadHeld && isPressed(index));
    return {
      isHeld: hasFocus && (this.pressedKeys.has("Space") || this.isButtonHeld || isGamepadHeld),
      stick: [readAxis("KeyD", "KeyA", 0, 1), readAxis("KeyW", "KeyS", 1, -1)],
      spin: readAxis("KeyQ", "KeyE", 2, -1),
      isKicking: readButton("KeyK", GAMEPAD_BUTTONS.kick),
      isChipping: readButton("KeyL", GAMEPAD_BUTTONS.chip),
      isDribbling: readButton("KeyJ", GAMEPAD_BUTTONS.dribble),
    };
  }
}
