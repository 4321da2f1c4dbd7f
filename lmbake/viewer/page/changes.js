// The controls for light that changes: layers, animations and a ball to try the probes with.

import { AnimationMixer, Color, Raycaster, Vector2 } from "three";
import { addDimmer, addNote, addSwitch } from "./panel.js";

function addLayer(stage, layers, name) {
  const rgb = layers.colors[name];
  const strength = Math.max(...rgb);
  const tint = strength ? new Color().fromArray(rgb).multiplyScalar(1 / strength) : new Color();
  return addDimmer(name, { strength, tint: `#${tint.getHexString()}` }, (factor, hex) => {
    layers.set({ [name]: new Color(hex).multiplyScalar(factor) });
    stage.redraw();
  });
}

function addAnimation(stage, { root, gltf }, signal) {
  const mixer = new AnimationMixer(root);
  for (const clip of gltf.animations) mixer.clipAction(clip).play();
  let playing = false;
  const step = ({ detail }) => playing && mixer.update(detail) && stage.redraw();
  stage.addEventListener("frame", step, { signal });
  return addSwitch("Animate", (on) => {
    playing = on;
  });
}

/** The ball appears in the middle of the picture, in front of whatever is there. */
function addBall(stage, { ball, meshes, centre }) {
  return addSwitch("Test ball", (on) => {
    const caster = new Raycaster();
    caster.setFromCamera(new Vector2(), stage.camera);
    const far = caster.intersectObjects(meshes, false)[0]?.distance;
    const distance = far ?? centre.distanceTo(stage.camera.position);
    caster.ray.at(Math.max(distance - 3 * ball.scale.x, distance / 2), ball.position);
    ball.visible = on;
    stage.redraw();
  });
}

/** Keeps the panel's rows those of the model on the stage. */
export function addChanges(stage) {
  let shown = new AbortController();
  stage.addEventListener("model", () => {
    const { model } = stage;
    const { layers, moving, gltf } = model;
    shown.abort();
    shown = new AbortController();
    const rows = (layers?.names ?? []).map((name) => addLayer(stage, layers, name));
    if (gltf.animations.length) rows.push(addAnimation(stage, model, shown.signal));
    if (moving) {
      rows.push(addBall(stage, model), addNote("Drag what moves; with Shift, up and down."));
    }
    for (const row of rows) shown.signal.addEventListener("abort", () => row.remove());
  });
}
