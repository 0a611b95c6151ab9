// The 2D inset view in the corner of the viewport.

import { isSelected, getSolidLayer } from "../preferences";
import { BALL_COLOR, toCssColor, getTeamColor } from "../palette";
import type { ViewerState } from "../protocol";
import { prepareCanvas } from "../ui/dom";

export function drawInset(canvas: HTMLCanvasElement, state: ViewerState): void {
  const { field } = state;
  const [length, width] = [field.length * 1.06, field.width + field.length * 0.06];
  canvas.style.aspectRatio = `${length} / ${width}`;
  const context = prepareCanvas(canvas);
  const metresPerPixel = length / canvas.clientWidth;
  context.transform(
    1 / metresPerPixel,
    0,
    0,
    -1 / metresPerPixel,
    canvas.clientWidth / 2,
    canvas.clientHeight / 2,
  );
  context.lineWidth = metresPerPixel;
  context.strokeStyle = "#ffffff70";
  context.beginPath();
  for (const line of field.lines)
    line.forEach(([x, y], index) => (index ? context.lineTo(x, y) : context.moveTo(x, y)));
  context.stroke();
  const drawDisc = (x: number, y: number, radius: number, rgb: number) => {
    context.fillStyle = toCssColor(rgb);
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  };
  const layer = getSolidLayer(state);
  const radius = length / 65;
  for (const [team, id, x, y] of layer?.robots ?? []) {
    if (isSelected(team, id)) drawDisc(x, y, radius * 1.5, 0xffffff);
    drawDisc(x, y, radius, getTeamColor(field, team));
  }
  for (const [x, y] of layer?.balls ?? []) {
    drawDisc(x, y, radius * 0.9, 0xffffff);
    drawDisc(x, y, radius * 0.65, BALL_COLOR);
  }
}
