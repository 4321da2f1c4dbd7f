import { loadBake } from "lmbake/playcanvas";
import * as pc from "playcanvas";
import { COLUMNS, newCanvas, ROWS, readCanvas } from "./common.js";

// PlayCanvas's package has no Basis transcoder, so it gets three.js's.
const basis = `${location.origin}/node_modules/three/examples/jsm/libs/basis/basis_transcoder`;
pc.basisInitialize({ glueUrl: `${basis}.js`, wasmUrl: `${basis}.wasm`, lazyInit: true });

const app = new pc.Application(newCanvas(), { graphicsDeviceOptions: { antialias: false } });
const camera = new pc.Entity();
camera.addComponent("camera", { projection: pc.PROJECTION_ORTHOGRAPHIC, orthoHeight: ROWS / 2 });
camera.setPosition(COLUMNS / 2, 10, ROWS / 2);
camera.setEulerAngles(-90, 0, 0);
const lamp = new pc.Entity();
lamp.addComponent("light", { type: "directional" });
lamp.setEulerAngles(0, 0, 60);
app.root.addChild(camera);
app.root.addChild(lamp);

/** An atlas of one colour is what filtering an even sky would give. */
function evenAtlas(radiance) {
  const levels = [new Uint16Array(4 * 64 * 64).fill(pc.FloatPacking.float2Half(radiance))];
  const layout = { width: 64, height: 64, format: pc.PIXELFORMAT_RGBA16F, mipmaps: false };
  return new pc.Texture(app.graphicsDevice, { ...layout, levels });
}

globalThis.draw = async (url, { sky, sun = 0 }) => {
  const { asset, instantiate } = await loadBake(app, url);
  // The second copy must not depend on the first.
  instantiate().destroy();
  const root = instantiate();
  app.root.addChild(root);
  app.scene.envAtlas = sky ? evenAtlas(sky) : null;
  lamp.enabled = sun > 0;
  lamp.light.color = new pc.Color(1, 1, 1).mulScalar((2 * sun) / Math.PI).gamma();
  app.render();
  const pixels = readCanvas(app.graphicsDevice.gl);
  root.destroy();
  app.assets.remove(asset);
  asset.unload();
  return pixels;
};
