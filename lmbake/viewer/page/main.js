// Connects the panel to the stage, and loads the scene whenever its file changes.

import { addChanges } from "./changes.js";
import { allowDragging } from "./dragging.js";
import { loadModel } from "./model.js";
import { MODES, Navigation } from "./navigation.js";
import { addChoice, addSlider, say, setTitle } from "./panel.js";
import { Stage } from "./stage.js";
import { VIEWS } from "./views.js";

const POLL_MS = 400;

export const stage = new Stage(document.querySelector("canvas"));
const navigation = new Navigation(stage);

addChoice("View", VIEWS, (view) => stage.setView(view));
addSlider("Exposure", { min: -8, max: 8, step: 0.1, value: 0 }, (stops) =>
  stage.setExposure(stops),
);
addChoice("Move", MODES, (mode) => navigation.setMode(mode));
addChanges(stage);
allowDragging(stage);

async function load() {
  const response = await fetch("/scene.glb");
  if (!response.ok) throw new Error(await response.text());
  const model = await loadModel(await response.arrayBuffer(), stage.renderer);
  if (!stage.model) navigation.frame(model);
  stage.setModel(model);
  say("facts", model.facts);
}

async function watch(shown) {
  const status = await fetch("/status").then(
    (response) => response.json(),
    () => say("message", "lmbake view has stopped, so changes to the file are not shown."),
  );
  if (status && status.stamp !== shown) {
    setTitle(status.name);
    document.body.ariaBusy = "true";
    // After a failure the last good scene stays.
    say(
      "message",
      await load().then(
        () => "",
        (error) => error.message,
      ),
    );
    document.body.ariaBusy = "false";
  }
  setTimeout(watch, POLL_MS, status?.stamp);
}

watch();
