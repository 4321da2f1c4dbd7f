// three.js with layers and moving objects. A file stays loaded, so that one call changes what the
// last one left. `options.matrices` places objects by name, and "root" is the whole file.

import { lightLayers, lightmaps, movingLight } from "lmbake/three";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { drawThree, newCanvas } from "./common.js";

const renderer = new THREE.WebGLRenderer({ canvas: newCanvas() });
const loader = new GLTFLoader().register(lightmaps);
const files = new Map();

async function load(url) {
  const gltf = await loader.loadAsync(url);
  const layers = await lightLayers(gltf, renderer);
  const root = Object.assign(gltf.scene, { name: "root" });
  return { root, layers, moving: await movingLight(gltf, layers) };
}

/** A white ball that the file knows nothing of; with `skinned`, only its bone is named. */
function newBall(name, skinned) {
  const geometry = new THREE.SphereGeometry(0.3, 48, 24);
  const material = new THREE.MeshStandardMaterial();
  if (!skinned) return Object.assign(new THREE.Mesh(geometry, material), { name });
  const { count } = geometry.attributes.position;
  const weights = Array.from({ length: 4 * count }, (_, i) => Number(i % 4 === 0));
  geometry.setAttribute("skinIndex", new THREE.Uint16BufferAttribute(4 * count, 4));
  geometry.setAttribute("skinWeight", new THREE.Float32BufferAttribute(weights, 4));
  const bone = Object.assign(new THREE.Bone(), { name });
  const mesh = new THREE.SkinnedMesh(geometry, material).add(bone);
  mesh.bind(new THREE.Skeleton([bone]));
  return Object.assign(mesh, { frustumCulled: false });
}

async function loseContext() {
  const next = (type) => new Promise((done) => renderer.domElement.addEventListener(type, done));
  const [lost, restored] = [next("webglcontextlost"), next("webglcontextrestored")];
  renderer.forceContextLoss();
  await lost;
  await new Promise((done) => setTimeout(done));
  renderer.forceContextRestore();
  await restored;
}

globalThis.draw = async (url, options) => {
  if (!files.has(url)) files.set(url, await load(url));
  const { root, layers, moving } = files.get(url);
  const scene = new THREE.Scene().add(root);
  if (options.mix) layers.set(options.mix);
  if (options.loseContext) await loseContext();
  const ball = options.add && newBall(options.add, options.skinned);
  if (ball) moving.add(scene.add(ball) && ball);
  for (const [name, rows] of Object.entries(options.matrices ?? {})) {
    const object = scene.getObjectByName(name);
    const matrix = new THREE.Matrix4().set(...rows.flat());
    matrix.decompose(object.position, object.quaternion, object.scale);
  }
  root.traverse((object) => {
    object.visible = !options.hide?.includes(object.name);
  });
  moving?.update();
  const pixels = drawThree(THREE, renderer, scene, options);
  if (ball) moving.remove(ball);
  return pixels;
};
