// Where a model is.

import { Box3, Matrix4, Vector3 } from "three";

const SAMPLES = 4000;
/** The share of vertices at each end of an axis that does not count as detail. */
const OUTLYING = 0.04;

export function boundsOf(meshes) {
  const bounds = new Box3();
  for (const mesh of meshes) bounds.expandByObject(mesh);
  if (bounds.isEmpty()) bounds.setFromCenterAndSize(new Vector3(), new Vector3(1, 1, 1));
  return bounds;
}

function someVertices(meshes) {
  const countOf = ({ geometry, count }) => count * (geometry.attributes.position?.count ?? 0);
  const step = Math.ceil(meshes.reduce((sum, mesh) => sum + countOf(mesh), 0) / SAMPLES);
  const points = [];
  let at = 0;
  for (const mesh of meshes) {
    const { position } = mesh.geometry.attributes;
    for (; at < countOf(mesh); at += step) {
      const instance = new Matrix4();
      mesh.getMatrixAt?.(Math.floor(at / position.count), instance);
      const point = new Vector3().fromBufferAttribute(position, at % position.count);
      points.push(point.applyMatrix4(instance).applyMatrix4(mesh.matrixWorld));
    }
    at -= countOf(mesh);
  }
  return points;
}

/** The bounds, cut down to the surroundings of most vertices. */
export function focusOf(meshes) {
  const points = someVertices(meshes);
  const skipped = Math.floor(OUTLYING * points.length);
  const detail = new Box3();
  for (const axis of "xyz") {
    const values = Float64Array.from(points, (point) => point[axis]).sort();
    [detail.min[axis], detail.max[axis]] = [values[skipped], values.at(-1 - skipped)];
  }
  const margin = detail.getSize(new Vector3()).length() / 4;
  return margin > 0 ? detail.expandByScalar(margin).intersect(boundsOf(meshes)) : boundsOf(meshes);
}
