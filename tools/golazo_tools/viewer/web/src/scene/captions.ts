// The 2D overlay: annotations, robot numbers, labels and the ball marker. Text is never parsed as markup.

import { Vector3 } from "three";
import { preferences, isSelected, getSolidLayer } from "../preferences";
import { BALL_COLOR, toCssColor, getTeamColor, getTeamTextColor } from "../palette";
import type { BallView, FieldGeometry, RobotView, ViewerState } from "../protocol";
import type { EyeView } from "./renderer";

export interface Caption {
  x: number;
  y: number;
  z: number;
  rgb: number;
  text: string;
}

type Context2D = CanvasRenderingContext2D;
type ScreenBox = [x: number, y: number, halfWidth: number, halfHeight: number];

const MAX_CAPTIONS = 1000; // visible at once; more would be illegible
const MAX_TEXT_LENGTH = 160;
const FRONT_HALF_ANGLE_RAD = 0.75; // on each side of the heading
const MIN_BALL_RADIUS_PX = 4;
const FONT_FAMILY = "system-ui, sans-serif";
const projected = new Vector3();

/** Returns the CSS pixel position of a world point in `eyeView`, or null if it is outside the view. */
export function projectToScreen(eyeView: EyeView, x: number, y: number, z: number): [number, number] | null {
  projected.set(x, y, z).project(eyeView.camera);
  if (Math.abs(projected.x) > 1 || Math.abs(projected.y) > 1 || Math.abs(projected.z) > 1) return null;
  return [eyeView.left + ((projected.x + 1) / 2) * eyeView.width, ((1 - projected.y) / 2) * eyeView.height];
}

export function drawCaptions(
  context: Context2D,
  eyeView: EyeView,
  state: ViewerState,
  captions: Caption[],
  visibilityBySet: boolean[],
): void {
  const fontSize = eyeView.width < 600 ? 9 : 11;
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 3 });
  context.strokeStyle = "#000000b0";
  context.font = `600 ${fontSize + 1}px ${FONT_FAMILY}`;
  let remainingCount = MAX_CAPTIONS;
  for (const { x, y, z, rgb, text } of captions) {
    const screenPosition = projectToScreen(eyeView, x, y, z);
    if (screenPosition) drawText(context, text, screenPosition[0], screenPosition[1], rgb);
    if (screenPosition && --remainingCount === 0) break;
  }
  const robots = getSolidLayer(state)?.robots ?? [];
  const boxes = robots.map((robot) => drawNumber(context, eyeView, state.field, robot, fontSize));
  const occupiedBoxes = boxes.filter((box) => box !== null);
  context.font = `500 ${fontSize - 1}px ${FONT_FAMILY}`;
  robots.forEach(([team, id], index) => {
    const robotBox = boxes[index];
    let lineY = robotBox ? robotBox[1] - robotBox[3] - fontSize / 2 - 0.5 : 0;
    for (const [labelTeam, labelId, text, rgb, set] of state.labels) {
      if (!robotBox || labelTeam !== team || labelId !== id || !visibilityBySet[set]) continue;
      // Overlapping labels are omitted for legibility, except those of the selected robot.
      const box: ScreenBox = [
        robotBox[0],
        lineY,
        context.measureText(text.slice(0, MAX_TEXT_LENGTH)).width / 2,
        fontSize / 2,
      ];
      if (!isSelected(team, id) && occupiedBoxes.some((other) => hasOverlap(box, other))) break;
      drawText(context, text, robotBox[0], lineY, rgb);
      occupiedBoxes.push(box);
      lineY -= fontSize + 0.5;
    }
  });
  for (const ball of getSolidLayer(state)?.balls.slice(0, 1) ?? [])
    drawBallMarker(context, eyeView, state.field, ball);
}

/** Draws `ball` above everything else if it is too small to see, and always in the 2D view. */
function drawBallMarker(context: Context2D, eyeView: EyeView, field: FieldGeometry, ball: BallView): void {
  const [x, y, z] = ball;
  const center = projectToScreen(eyeView, x, y, z);
  if (!center) return;
  const edges = [
    projectToScreen(eyeView, x + field.ball_radius, y, z),
    projectToScreen(eyeView, x, y + field.ball_radius, z),
  ];
  const radius = Math.hypot(...edges.map((edge) => (edge ? edge[0] - center[0] : 0)));
  if (radius >= MIN_BALL_RADIUS_PX && preferences.camera !== "top") return;
  const discs = [
    [2.5, "#000000b0"],
    [1.5, "#ffffff"],
    [0, field.is_humanoid ? "#ffffff" : toCssColor(BALL_COLOR)],
  ] as const; // margin in pixels, and colour
  for (const [marginPx, color] of discs) {
    context.fillStyle = color;
    context.beginPath();
    context.arc(...center, Math.max(radius, MIN_BALL_RADIUS_PX) + marginPx, 0, 2 * Math.PI);
    context.fill();
  }
}

/** Draws the number of `robot`, and returns the screen box that the robot and its number occupy. */
function drawNumber(
  context: Context2D,
  eyeView: EyeView,
  field: FieldGeometry,
  robot: RobotView,
  fontSize: number,
): ScreenBox | null {
  const [team, id, x, y, , top] = robot;
  const screenPosition = projectToScreen(eyeView, x, y, top);
  if (!screenPosition) return null;
  const edges = [
    projectToScreen(eyeView, x + field.robot_radius, y, top),
    projectToScreen(eyeView, x, y + field.robot_radius, top),
  ];
  const radius = Math.hypot(...edges.map((edge) => (edge ? edge[1] - screenPosition[1] : 0)));
  if (preferences.camera === "top" && radius < fontSize) {
    const iconRadius = Math.max(radius, fontSize * 0.7);
    context.font = `700 ${fontSize - 2}px ${FONT_FAMILY}`;
    drawRobotIcon(context, field, robot, ...screenPosition, iconRadius);
    return [...screenPosition, iconRadius, iconRadius];
  }
  const baselineY = screenPosition[1] - (field.is_humanoid ? 0 : radius) - 3;
  context.font = `700 ${fontSize}px ${FONT_FAMILY}`;
  if (preferences.numbers)
    drawText(context, String(id), screenPosition[0], baselineY - fontSize / 2, getTeamTextColor(field, team));
  return [
    screenPosition[0],
    preferences.numbers ? baselineY : baselineY + fontSize,
    fontSize * 0.7,
    fontSize,
  ];
}

/** Draws `robot` as a disc with a flat front, for the 2D view when its pattern would be too small. */
function drawRobotIcon(
  context: Context2D,
  field: FieldGeometry,
  robot: RobotView,
  x: number,
  y: number,
  radius: number,
): void {
  const [team, id, , , , , heading] = robot;
  context.beginPath();
  context.arc(x, y, radius, FRONT_HALF_ANGLE_RAD - heading, -FRONT_HALF_ANGLE_RAD - heading);
  context.closePath();
  context.stroke();
  context.fillStyle = toCssColor(getTeamColor(field, team));
  context.fill();
  context.fillStyle = team === 0 || field.is_humanoid ? "#ffffff" : "#14171c";
  if (preferences.numbers) context.fillText(String(id), x, y + 0.5);
}

function hasOverlap(a: ScreenBox, b: ScreenBox): boolean {
  return Math.abs(a[0] - b[0]) < a[2] + b[2] && Math.abs(a[1] - b[1]) < a[3] + b[3];
}

function drawText(context: Context2D, text: string, x: number, y: number, rgb: number): void {
  const truncated = text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;
  context.fillStyle = toCssColor(rgb);
  context.strokeText(truncated, x, y);
  context.fillText(truncated, x, y);
}
