import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { TargetCamera } from "@babylonjs/core/Cameras/targetCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { RawCubeTexture } from "@babylonjs/core/Materials/Textures/rawCubeTexture.js";
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { KhronosTextureContainer2 } from "@babylonjs/core/Misc/khronosTextureContainer2.js";
import { Scene } from "@babylonjs/core/scene.js";
import "@babylonjs/core/Materials/Textures/baseTexture.polynomial.js";
import "@babylonjs/loaders/glTF/2.0/index.js";
import { registerLightmaps } from "lmbake/babylon";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";
import { COLUMNS, newCanvas, ROWS, readCanvas } from "./common.js";

registerLightmaps();

const engine = new Engine(newCanvas(), false, { useExactSrgbConversions: true });

// Babylon.js takes its KTX2 decoder from a CDN. This one, on three.js's transcoder, stands in.
const ktx2 = new KTX2Loader().setTranscoderPath("/node_modules/three/examples/jsm/libs/basis/");
ktx2.workerConfig = {};
class KTX2Decoder {
  async decode(bytes) {
    const texture = await new Promise((...ends) => ktx2.parse(bytes.slice().buffer, ...ends));
    const isInGammaSpace = texture.colorSpace === "srgb";
    return { mipmaps: texture.mipmaps, transcodedFormat: engine._gl.RGBA8, isInGammaSpace };
  }
}
globalThis.KTX2DECODER = { KTX2Decoder, MSCTranscoder: {}, WASMMemoryManager: {} };
KhronosTextureContainer2.DefaultNumWorkers = 0;

globalThis.draw = async (url, { sky, sun }) => {
  const scene = new Scene(engine);
  const camera = new TargetCamera("", new Vector3(0, 10, 0), scene);
  camera.rotationQuaternion = Quaternion.RotationYawPitchRoll(Math.PI, Math.PI / 2, 0);
  camera.updateUpVectorFromRotation = true;
  const sides = { orthoLeft: 0, orthoRight: COLUMNS, orthoTop: 0, orthoBottom: -ROWS };
  Object.assign(camera, { mode: Camera.ORTHOGRAPHIC_CAMERA, ...sides });
  if (sky) {
    const faces = Array(6).fill(new Uint8Array(4 * 8 * 8).fill(Math.round(255 * sky)));
    scene.environmentTexture = new RawCubeTexture(scene, faces, 8);
    scene.environmentTexture.gammaSpace = false;
  }
  if (sun) new DirectionalLight("", new Vector3(Math.sqrt(3), -1, 0), scene).intensity = 2 * sun;
  (await LoadAssetContainerAsync(url, scene)).addAllToScene();
  await scene.whenReadyAsync();
  scene.render();
  const pixels = readCanvas(engine._gl);
  scene.dispose();
  return pixels;
};
