// Renders any number of shapes in five draw calls, with one batch per shape kind.

import * as THREE from "three";
import { CIRCLE_SEGMENTS, createShapeMaterial } from "./shaders";

type AttributeLayout = [name: string, size: number][];
const QUAD_CORNERS = [
  [0, -1],
  [1, -1],
  [1, 1],
  [0, 1],
];

/** A growable array of rows. Each row is an instance of `instanceGeometry`, or without that a vertex. */
class ShapeBatch {
  readonly object: THREE.Mesh | THREE.Points;
  private readonly stride: number;
  private rows = new Float32Array();
  private usedLength = 0;
  private buffer?: THREE.InterleavedBuffer;

  constructor(
    kind: Parameters<typeof createShapeMaterial>[0],
    private readonly layout: AttributeLayout,
    private readonly instanceGeometry?: THREE.BufferGeometry,
  ) {
    this.stride = layout.reduce((sum, [, size]) => sum + size, 0);
    const [empty, material] = [new THREE.BufferGeometry(), createShapeMaterial(kind)];
    this.object = kind === "points" ? new THREE.Points(empty, material) : new THREE.Mesh(empty, material);
    this.object.frustumCulled = false;
  }

  addRow(...row: number[]): void {
    if (this.usedLength + this.stride > this.rows.length) {
      const grown = new Float32Array(Math.max(2 * this.rows.length, 256 * this.stride));
      grown.set(this.rows);
      this.rows = grown;
    }
    for (const value of row) this.rows[this.usedLength++] = value;
  }

  /** Uploads the added rows for rendering, and resets the write position. */
  flushRows(): void {
    const count = this.usedLength / this.stride;
    this.object.visible = count > 0;
    if (count > 0) {
      const buffer = this.buffer?.array === this.rows ? this.buffer : this.rebuildGeometry();
      buffer.clearUpdateRanges();
      buffer.addUpdateRange(0, this.usedLength);
      buffer.needsUpdate = true;
      const { geometry } = this.object;
      if (geometry instanceof THREE.InstancedBufferGeometry) geometry.instanceCount = count;
      else geometry.setDrawRange(0, count);
    }
    this.usedLength = 0;
  }

  private rebuildGeometry(): THREE.InterleavedBuffer {
    const { instanceGeometry, rows, stride } = this;
    const buffer = new (instanceGeometry ? THREE.InstancedInterleavedBuffer : THREE.InterleavedBuffer)(
      rows,
      stride,
    );
    const geometry = instanceGeometry ? new THREE.InstancedBufferGeometry() : new THREE.BufferGeometry();
    if (instanceGeometry)
      geometry
        .setIndex(instanceGeometry.index!.clone())
        .setAttribute("position", instanceGeometry.attributes.position.clone());
    let offset = 0;
    for (const [name, size] of this.layout) {
      geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(buffer, size, offset));
      offset += size;
    }
    geometry.boundingSphere = new THREE.Sphere(); // otherwise depth sorting would compute one from the rows
    this.object.geometry.dispose();
    this.object.geometry = geometry;
    return (this.buffer = buffer.setUsage(THREE.DynamicDrawUsage));
  }
}

function createQuadGeometry(count: number): THREE.BufferGeometry {
  const indices = Array.from({ length: count }, (_, index) => index);
  const corners = indices.flatMap((index) => QUAD_CORNERS.flatMap((corner) => [...corner, index / count]));
  return new THREE.BufferGeometry()
    .setIndex(indices.flatMap((index) => [0, 1, 2, 0, 2, 3].map((corner) => 4 * index + corner)))
    .setAttribute("position", new THREE.Float32BufferAttribute(corners, 3));
}

/** One batch per kind. A row ends with a colour, then a width in pixels or a triangle's alpha (0 to 255). */
export class ShapeBatches extends THREE.Group {
  readonly triangles = new ShapeBatch("triangles", [
    ["position", 3],
    ["style", 2],
  ]);
  readonly spheres = new ShapeBatch(
    "spheres",
    [
      ["sphere", 4],
      ["style", 2],
    ],
    new THREE.SphereGeometry(1, 10, 6),
  );
  readonly points = new ShapeBatch("points", [
    ["position", 3],
    ["style", 2],
  ]);
  readonly lines = new ShapeBatch(
    "lines",
    [
      ["from", 3],
      ["to", 3],
      ["style", 2],
    ],
    createQuadGeometry(1),
  );
  readonly circles = new ShapeBatch(
    "circles",
    [
      ["sphere", 4],
      ["style", 2],
    ],
    createQuadGeometry(CIRCLE_SEGMENTS),
  );
  private readonly batches = [this.spheres, this.triangles, this.points, this.lines, this.circles];

  constructor(renderOrder: number) {
    super();
    this.renderOrder = renderOrder;
    this.batches.forEach((batch, index) => {
      batch.object.renderOrder = index;
      this.add(batch.object);
    });
  }

  flushRows(): void {
    for (const batch of this.batches) batch.flushRows();
  }
}
