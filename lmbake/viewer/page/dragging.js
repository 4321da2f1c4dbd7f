// Moves the objects that the probe grid lights, by dragging them.

import { Box3, Plane, Raycaster, Vector2, Vector3 } from "three";

const UP = new Vector3(0, 1, 0);
/** As a share of the scene's size. A drag on anything larger is meant for the camera. */
const LARGEST = 0.5;

function casterAt({ offsetX, offsetY, target }, camera) {
  const caster = new Raycaster();
  const [x, y] = [offsetX / target.clientWidth, offsetY / target.clientHeight];
  caster.setFromCamera(new Vector2(2 * x - 1, 1 - 2 * y), camera);
  return caster;
}

/** The moving object that a ray meets first, and where, unless something still hides it. */
function pick(caster, { moving, meshes, size }) {
  const small = (object) =>
    new Box3().setFromObject(object).getSize(new Vector3()).length() < LARGEST * size;
  const [first] = (moving?.objects ?? [])
    .filter((object) => object.visible)
    .flatMap((object) => caster.intersectObject(object).map((hit) => ({ ...hit, object })))
    .filter(({ object }) => small(object))
    .sort((a, b) => a.distance - b.distance);
  if (!first) return undefined;
  caster.far = 0.999 * first.distance;
  return caster.intersectObjects(meshes, false).length ? undefined : first;
}

export function allowDragging(stage) {
  const { camera, renderer } = stage;
  let held;
  // These come before the listeners that move the camera.
  const listen = (type, handle) =>
    renderer.domElement.addEventListener(
      type,
      (event) => handle(event) && event.stopImmediatePropagation(),
      { capture: true },
    );

  listen("pointerdown", (event) => {
    held = stage.model && !event.button && pick(casterAt(event, camera), stage.model);
    if (held) event.target.setPointerCapture(event.pointerId);
    return held;
  });
  listen("pointermove", (event) => {
    if (!held) return false;
    const { object, point } = held;
    const { ray } = casterAt(event, camera);
    const facing = event.shiftKey ? camera.getWorldDirection(new Vector3()) : UP;
    const plane = new Plane().setFromNormalAndCoplanarPoint(facing, point);
    const to = ray.intersectPlane(plane, new Vector3());
    if (to) {
      // Near the horizon a pixel is a long way.
      stage.model.bounds.clone().expandByScalar(stage.model.size).clampPoint(to, to);
      const place = object.getWorldPosition(new Vector3()).add(to).sub(point);
      object.position.copy(object.parent.worldToLocal(place));
      point.copy(to);
      stage.redraw();
    }
    return true;
  });
  listen("lostpointercapture", () => {
    held = undefined;
  });
}
