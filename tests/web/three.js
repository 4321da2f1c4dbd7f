import { lightmaps, panoramas } from "lmbake/three";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";
import { drawThree, newCanvas } from "./common.js";

const renderer = new THREE.WebGLRenderer({ canvas: newCanvas() });
const ktx2 = new KTX2Loader().setTranscoderPath("/node_modules/three/examples/jsm/libs/basis/");
const loader = new GLTFLoader().register(lightmaps).setKTX2Loader(ktx2.detectSupport(renderer));

globalThis.draw = async (url, options) => {
  const gltf = await loader.loadAsync(url);
  const scene = new THREE.Scene().add(options.clone ? gltf.scene.clone() : gltf.scene);
  if (options.clone) {
    scene.traverse((object) => {
      if (object.isMesh) object.material = object.material.clone();
    });
  }
  if (options.panoramas) Object.assign(scene, await panoramas(gltf, renderer));
  return drawThree(THREE, renderer, scene, options);
};
