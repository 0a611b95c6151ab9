// Converts the drawings that pass the filter to shape batches.

import { ShapeKind, SHAPE_COLUMNS, type ViewerState } from "../protocol";
import type { Caption } from "./captions";
import type { ShapeBatches } from "./shapes";

const SMALL_SCREEN_PX = 480;

/** Fills `batches` with the visible shapes. Returns the text annotations and the visible shape count. */
export function fillDrawings(
  batches: ShapeBatches,
  state: ViewerState,
  visibilityBySet: boolean[],
): [Caption[], number] {
  const { shapes, vertices } = state;
  // Thinner lines and points leave the field visible on a small screen.
  const widthScale = Math.min(innerWidth, innerHeight) < SMALL_SCREEN_PX ? 0.55 : 1;
  const captions: Caption[] = [];
  let [end, textCount, visibleCount] = [0, 0, 0];
  for (let row = 0; row < shapes.length; row += SHAPE_COLUMNS) {
    const [kind, rgb, alpha] = [shapes[row + 1], shapes[row + 2], shapes[row + 3]];
    const [width, radius] = [shapes[row + 4] * widthScale, shapes[row + 5]];
    const start = end;
    end += 3 * shapes[row + 6];
    if (kind === ShapeKind.text) textCount++;
    if (!visibilityBySet[shapes[row]] || start === end) continue;
    visibleCount++;
    const [x, y, z] = [vertices[start], vertices[start + 1], vertices[start + 2]];
    if (kind === ShapeKind.circle) batches.circles.addRow(x, y, 0, radius, rgb, width);
    else if (kind === ShapeKind.point) batches.points.addRow(x, y, z, rgb, width);
    else if (kind === ShapeKind.sphere) batches.spheres.addRow(x, y, z, radius, rgb, 0);
    else if (kind === ShapeKind.text) captions.push({ x, y, z, rgb, text: state.texts[textCount - 1] });
    else if (kind === ShapeKind.scored) {
      for (let offset = start; offset < end; offset += 3) {
        const score = Math.min(Math.max(vertices[offset + 2], 0), 1);
        batches.points.addRow(
          vertices[offset],
          vertices[offset + 1],
          0,
          interpolateScoreColor(score),
          width * (0.6 + 0.6 * score),
        );
      }
    } else if (kind === ShapeKind.path) {
      for (let offset = start + 3; offset < end; offset += 3) {
        batches.lines.addRow(
          vertices[offset - 3],
          vertices[offset - 2],
          vertices[offset - 1],
          vertices[offset],
          vertices[offset + 1],
          vertices[offset + 2],
          rgb,
          width,
        );
      }
    } else {
      for (let offset = start + 6; offset < end; offset += 3) {
        for (const corner of [start, offset - 3, offset])
          batches.triangles.addRow(vertices[corner], vertices[corner + 1], vertices[corner + 2], rgb, alpha);
      }
    }
  }
  batches.flushRows();
  return [captions, visibleCount];
}

/** Returns a colour from blue (`score` 0) to red (1), lightened for contrast with the green field. */
function interpolateScoreColor(score: number): number {
  return (
    (Math.round(50 + 205 * score) << 16) | (Math.round(110 - 60 * score) << 8) | Math.round(255 - 205 * score)
  );
}
