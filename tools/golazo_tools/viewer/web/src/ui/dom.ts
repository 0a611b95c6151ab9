// DOM helpers. Text is always inserted as text nodes, so no name or annotation is parsed as markup.

export function getElement<T extends HTMLElement = HTMLElement>(selector: string): T {
  return document.querySelector<T>(selector)!;
}

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function createCheckbox(
  text: string,
  checked: boolean,
  onChange: (checked: boolean) => void,
): HTMLLabelElement {
  const input = createElement("input", {
    type: "checkbox",
    checked,
    onchange: () => onChange(input.checked),
  });
  return createElement("label", { className: "check" }, input, createElement("span", {}, text));
}

export function setText(selector: string, text: string): void {
  const element = getElement(selector);
  if (element.textContent !== text) element.textContent = text;
}

export function getTeamClass(team: number | null): string {
  return team === null ? "" : `team${team}`;
}

/** Formats `seconds` as minutes:seconds, truncated to `decimals` fractional digits. */
export function formatDuration(seconds: number, decimals = 0): string {
  const truncated = Math.floor(Math.abs(seconds) * 10 ** decimals + 1e-6) / 10 ** decimals;
  const secondsText = (truncated % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${seconds < 0 ? "−" : ""}${Math.floor(truncated / 60)}:${secondsText}`;
}

/** Resizes `canvas` to the device pixel ratio and clears it. Returns a context scaled to CSS pixels. */
export function prepareCanvas(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
    Math.round(size * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d")!;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return context;
}

let toastTimer = 0;

export function showToast(text: string): void {
  setText("#toast", text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setText("#toast", ""), 6000);
}
