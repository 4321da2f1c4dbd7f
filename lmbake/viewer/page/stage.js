// The canvas: one model in one view. It is drawn only when something has changed.

import { setPatch } from "lmbake/three";
import { Color, LinearToneMapping, PerspectiveCamera, Scene, WebGLRenderer } from "three";

const BACKDROP = new Color("#202329");
/** The plug-in's patches that go beyond a flat lightmap. */
const CHANGING = ["layers", "directional", "volumes", "probe"];

/** Sends "frame" before each frame, with the seconds since the last as `detail`, and "model". */
export class Stage extends EventTarget {
  scene = new Scene();
  camera = new PerspectiveCamera(60);
  /** @type {import("./model.js").Model | undefined} */
  model;
  #view;
  #stops = 0;
  #stale = true;
  /** What the view has made from the model's materials. */
  #variants = new Map();

  constructor(canvas) {
    super();
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    new ResizeObserver(() => this.#resize()).observe(canvas);
    this.#resize();
    let last = 0;
    this.renderer.setAnimationLoop((time) => {
      this.dispatchEvent(new CustomEvent("frame", { detail: (time - last) / 1000 }));
      last = time;
      if (this.#stale) this.#draw();
    });
  }

  redraw() {
    this.#stale = true;
  }

  setExposure(stops) {
    this.#stops = stops;
    this.redraw();
  }

  /** @param {import("./views.js").View} view */
  setView(view) {
    this.#view = view;
    for (const variant of this.#variants.values()) variant.dispose();
    this.#variants.clear();
    for (const [mesh, material] of this.model?.materials ?? []) {
      if (!this.#variants.has(material)) {
        const variant = view.material(material, this.model);
        for (const name of view.flat ? CHANGING : []) setPatch(variant, name, null);
        this.#variants.set(material, variant);
      }
      mesh.material = this.#variants.get(material);
    }
    this.redraw();
  }

  setModel(model) {
    this.model?.dispose();
    this.model = model;
    this.scene.clear().add(model.root);
    this.scene.environment = model.environment;
    this.scene.background = model.background ?? BACKDROP;
    this.setView(this.#view);
    this.dispatchEvent(new Event("model"));
  }

  #resize() {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    this.renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
    this.camera.aspect = clientWidth / clientHeight;
    this.redraw();
  }

  #draw() {
    const { camera, model, renderer } = this;
    this.#stale = false;
    if (!model) return;
    const { mapping = LinearToneMapping, exposure = 1 } = this.#view.tone?.(model) ?? {};
    renderer.toneMapping = mapping;
    renderer.toneMappingExposure = exposure * 2 ** this.#stops;
    camera.near = Math.max(model.size / 2000, model.bounds.distanceToPoint(camera.position) / 100);
    camera.far = model.reach + 2 * camera.position.distanceTo(model.centre);
    camera.updateProjectionMatrix();
    model.moving?.update();
    this.scene.environmentIntensity = this.#view.flat ? 1 : (model.layers?.brightness ?? 1);
    renderer.render(this.scene, camera);
  }
}
