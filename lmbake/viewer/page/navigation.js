// Moves the camera: round a point, or on foot.

import { Euler, MathUtils, Raycaster, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

export const MODES = {
  Orbit: { hint: "Drag to turn, right-drag to pan, scroll to zoom." },
  Walk: { hint: "Drag to look. WASD or arrows walk, Q and E go down and up, Shift runs." },
};

const EYE_HEIGHT = 1.6;
const METRES_A_SECOND = 2;
const RUNNING = 4;
const RADIANS_A_PIXEL = 0.004;
/** A frame that took longer is not made up for with a leap. */
const LONGEST_STEP_SECONDS = 0.25;
const DOWN = new Vector3(0, -1, 0);
const KEYS = new Map(
  [
    [[0, 0, -1], "KeyW", "ArrowUp"],
    [[0, 0, 1], "KeyS", "ArrowDown"],
    [[-1, 0, 0], "KeyA", "ArrowLeft"],
    [[1, 0, 0], "KeyD", "ArrowRight"],
    [[0, -1, 0], "KeyQ"],
    [[0, 1, 0], "KeyE"],
  ].flatMap(([way, ...codes]) => codes.map((code) => [code, new Vector3(...way)])),
);

/** A scene too small to stand in is taken for a scale model. */
const metre = (size) => (size < 4 ? size / 25 : 1);

export class Navigation {
  #stage;
  #orbit;
  #held = new Set();
  #running = false;

  constructor(stage) {
    const canvas = stage.renderer.domElement;
    this.#stage = stage;
    stage.camera.rotation.order = "YXZ";
    this.#orbit = new OrbitControls(stage.camera, canvas);
    this.#orbit.zoomToCursor = true;
    this.#orbit.addEventListener("change", () => stage.redraw());
    canvas.addEventListener("pointermove", (event) => this.#look(event));
    canvas.addEventListener("keydown", (event) => this.#key(event));
    canvas.addEventListener("keyup", (event) => this.#key(event));
    canvas.addEventListener("blur", () => this.#held.clear());
    stage.addEventListener("frame", ({ detail }) => this.#step(detail));
  }

  /** Look through the file's first camera, or else at the whole scene. */
  frame(model) {
    const { camera } = this.#stage;
    const own = model.root.getObjectByProperty("isPerspectiveCamera", true);
    if (own) {
      own.matrixWorld.decompose(camera.position, camera.quaternion, new Vector3());
      camera.fov = own.fov;
      this.#aim(model);
    } else {
      camera.position.set(0.4, 0.4, 0.7).multiplyScalar(model.size).add(model.centre);
      this.#orbit.target.copy(model.centre);
    }
    this.#orbit.update();
  }

  setMode(mode) {
    const { model, renderer } = this.#stage;
    this.#orbit.enabled = mode === MODES.Orbit;
    if (!model) return;
    if (this.#orbit.enabled) this.#aim(model);
    else this.#land(model);
    renderer.domElement.focus();
    this.#stage.redraw();
  }

  /** Orbit round what lies straight ahead. */
  #aim({ meshes, size }) {
    const { camera } = this.#stage;
    const caster = new Raycaster(camera.position, camera.getWorldDirection(new Vector3()));
    const distance = caster.intersectObjects(meshes, false)[0]?.distance ?? Infinity;
    caster.ray.at(MathUtils.clamp(distance, size / 100, size / 2), this.#orbit.target);
  }

  /** Stand on the floor below the camera or, from outside the scene, below what it looks at. */
  #land({ meshes, bounds, size }) {
    const { camera } = this.#stage;
    if (!bounds.containsPoint(camera.position)) {
      bounds.clampPoint(this.#orbit.target, camera.position);
    }
    // The lowest of some places nearby, so as not to stand on a table.
    const floors = [-1, 0, 1].flatMap((step) => {
      const above = new Vector3(step, 0.1, step).multiplyScalar(metre(size)).add(camera.position);
      return new Raycaster(above, DOWN).intersectObjects(meshes, false)[0]?.point.y ?? [];
    });
    const floor = floors.length ? Math.min(...floors) : bounds.min.y;
    camera.position.y = floor + EYE_HEIGHT * metre(size);
    camera.rotation.set(0, camera.rotation.y, 0);
  }

  #look({ buttons, movementX, movementY }) {
    if (this.#orbit.enabled || !buttons) return;
    const { rotation } = this.#stage.camera;
    const pitch = MathUtils.clamp(rotation.x - movementY * RADIANS_A_PIXEL, -1.5, 1.5);
    rotation.set(pitch, rotation.y - movementX * RADIANS_A_PIXEL, 0);
    this.#stage.redraw();
  }

  #key({ type, code, shiftKey, ctrlKey, metaKey }) {
    this.#running = shiftKey;
    if (type === "keyup") this.#held.delete(code);
    else if (KEYS.has(code) && !ctrlKey && !metaKey) this.#held.add(code);
  }

  #step(seconds) {
    if (this.#orbit.enabled || !this.#held.size || !this.#stage.model) return;
    const { camera } = this.#stage;
    const way = new Vector3();
    for (const code of this.#held) way.add(KEYS.get(code));
    const speed = METRES_A_SECOND * metre(this.#stage.model.size) * (this.#running ? RUNNING : 1);
    way.applyEuler(new Euler(0, camera.rotation.y, 0));
    camera.position.add(way.setLength(speed * Math.min(seconds, LONGEST_STEP_SECONDS)));
    this.#stage.redraw();
  }
}
