// The 3D scene, its captions and the 2D inset. They are rendered only after a change.

import { Vector3 } from "three";
import { CameraRig } from "./camera/rig";
import { preferences, getSolidLayer } from "./preferences";
import type { Section, ViewerState } from "./protocol";
import { BodyMeshes } from "./scene/bodies";
import { type Caption, drawCaptions } from "./scene/captions";
import { fillDrawings } from "./scene/drawings";
import { drawInset } from "./scene/inset";
import { fillOverlays } from "./scene/overlays";
import { ShapeBatches } from "./scene/shapes";
import { SceneRenderer } from "./scene/renderer";
import { getElement, prepareCanvas } from "./ui/dom";
import { isSetVisible } from "./ui/filter";
import { PointerController } from "./ui/pointer";

const DRAWING_SECTIONS: Section[] = ["sets", "shapes", "vertices", "texts"];
const SCENE_SECTIONS: Section[] = ["field", "scoreboard", "layers", "dribbling", "meshProxies", "labels"];
const MIN_CUT_TIME_JUMP_S = 2; // after a longer time jump, the camera moves without interpolation

export class Viewport {
  readonly sceneRenderer = new SceneRenderer(getElement("#scene"));
  readonly cameraRig: CameraRig;
  visibleShapeCount = 0;
  readonly pointer: PointerController;
  private readonly bodies = new BodyMeshes();
  private readonly drawings = new ShapeBatches(1);
  private readonly overlays = new ShapeBatches(2);
  private readonly captionCanvas = getElement<HTMLCanvasElement>("#captions");
  private readonly inset = getElement<HTMLCanvasElement>("#inset");
  private captions: Caption[] = [];
  private visibilityBySet: boolean[] = [];
  private isStale = true;
  private time = 0;

  constructor(
    private readonly state: ViewerState,
    requestFrame: () => void,
  ) {
    const invalidate = () => {
      this.isStale = true;
      requestFrame();
    };
    this.pointer = new PointerController(
      getElement("#scene"),
      state,
      () => this.sceneRenderer.eyeViews,
      invalidate,
    );
    this.cameraRig = new CameraRig(getElement("#scene"), getElement("#toolbar"), invalidate);
    this.sceneRenderer.scene.add(this.bodies, this.drawings, this.overlays);
    new ResizeObserver(invalidate).observe(getElement("#viewport"));
    getElement("#scene").addEventListener("webglcontextrestored", invalidate);
  }

  /** Applies `changedSections`, and renders if needed. Returns true if an animation needs another frame. */
  applyChanges(changedSections: Set<Section>, hasUiChanged: boolean, elapsedS: number): boolean {
    const { state, sceneRenderer, cameraRig } = this;
    if (changedSections.has("field")) sceneRenderer.setField(state.field);
    if (changedSections.has("field") || Math.abs(state.playback.time - this.time) > MIN_CUT_TIME_JUMP_S)
      cameraRig.skipTransition(changedSections.has("field"));
    this.time = state.playback.time;
    if (hasUiChanged || DRAWING_SECTIONS.some((section) => changedSections.has(section))) {
      this.visibilityBySet = state.sets.map((name) => preferences.drawings && isSetVisible(name));
      [this.captions, this.visibleShapeCount] = fillDrawings(this.drawings, state, this.visibilityBySet);
      this.isStale = true;
    }
    if (!this.isStale && !SCENE_SECTIONS.some((section) => changedSections.has(section))) return false;
    this.pointer.sendDragPosition();
    this.isStale = cameraRig.updateCamera(state, sceneRenderer.aspect, elapsedS, this.pointer.isDragging);
    this.renderFrame();
    return this.isStale;
  }

  renderFrame(): void {
    const { state, sceneRenderer, cameraRig } = this;
    const [layer, height] = [getSolidLayer(state), this.captionCanvas.clientHeight];
    const getMetresPerPixel = (x: number, y: number) =>
      cameraRig.getViewHeightAt(new Vector3(x, y, 0)) / height;
    this.bodies.updateMeshes(
      state,
      layer,
      preferences.camera === "eyes" ? cameraRig.camera.position : undefined,
    );
    fillOverlays(this.overlays, state, getMetresPerPixel, this.pointer.aim);
    sceneRenderer.renderScene(cameraRig.camera, cameraRig.distance);
    const context = prepareCanvas(this.captionCanvas);
    for (const eyeView of sceneRenderer.eyeViews)
      drawCaptions(context, eyeView, state, this.captions, this.visibilityBySet);
    this.inset.hidden = !preferences.inset || preferences.camera === "top" || preferences.stereo === "side";
    if (!this.inset.hidden) drawInset(this.inset, state);
  }

  /** Downloads the scene and its captions as a PNG file. */
  saveScreenshot(): void {
    this.renderFrame();
    const copy = Object.assign(document.createElement("canvas"), {
      width: this.captionCanvas.width,
      height: this.captionCanvas.height,
    });
    for (const canvas of [this.sceneRenderer.renderer.domElement, this.captionCanvas])
      copy.getContext("2d")!.drawImage(canvas, 0, 0, copy.width, copy.height);
    Object.assign(document.createElement("a"), { href: copy.toDataURL(), download: "golazo.png" }).click();
  }
}
