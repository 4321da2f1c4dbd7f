// What Hubs does with a lightmap, on its version of three.js. It shares no code with web/.

import * as THREE from "three";
import { GLTFLoader } from "three/examples/jsm/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/examples/jsm/loaders/KTX2Loader.js";
import { RGBELoader } from "three/examples/jsm/loaders/RGBELoader.js";
import { drawThree, newCanvas } from "./common.js";

if (THREE.REVISION !== "141") throw new Error(`this is three.js r${THREE.REVISION}`);

const rgbe = (parser) => ({
  name: "MOZ_texture_rgbe",
  loadTexture(index) {
    const found = parser.json.textures[index].extensions?.MOZ_texture_rgbe;
    return found ? parser.loadTextureImage(index, found.source, new RGBELoader()) : null;
  },
});

const lightmap = (parser) => ({
  name: "MOZ_lightmap",
  loadMaterial(index) {
    const found = parser.json.materials[index].extensions?.MOZ_lightmap;
    if (!found) return null;
    const parts = [parser.loadMaterial(index), parser.getDependency("texture", found.index)];
    return Promise.all(parts).then(([material, texture]) => {
      material.lightMap = texture;
      material.lightMapIntensity = found.intensity ?? 1;
      if (material.isMeshBasicMaterial) material.lightMapIntensity *= Math.PI;
      return material;
    });
  },
});

const kept = ({ color, map, lightMap, lightMapIntensity, aoMap, side, vertexColors }) => ({
  ...{ color, map, lightMap, lightMapIntensity, aoMap, side, vertexColors },
});

/** What replaces a lit material. */
const QUALITIES = {
  high: (material) => material,
  medium: (material) => new THREE.MeshPhongMaterial(kept(material)),
  low: (material) =>
    new THREE.MeshBasicMaterial({
      ...kept(material),
      lightMapIntensity: Math.PI * material.lightMapIntensity,
    }),
};

const renderer = new THREE.WebGLRenderer({ canvas: newCanvas() });
renderer.physicallyCorrectLights = true;
const basis = "/node_modules/three-hubs/examples/js/libs/basis/";
const ktx2 = new KTX2Loader().setTranscoderPath(basis).detectSupport(renderer);
const loader = new GLTFLoader().register(rgbe).register(lightmap).setKTX2Loader(ktx2);

globalThis.draw = async (url, options) => {
  const scene = new THREE.Scene().add((await loader.loadAsync(url)).scene);
  scene.traverse((object) => {
    if (object.material?.isMeshStandardMaterial) {
      object.material = QUALITIES[options.quality](object.material);
    }
  });
  return drawThree(THREE, renderer, scene, options);
};
