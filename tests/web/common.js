// Each engine's page sets `globalThis.draw(url, options)`. It looks down on tests/yard.py and gives
// linear RGBA, bottom row first. `options.sky` is the radiance of an even environment map, and
// `options.sun` the irradiance from a live lamp, 60 degrees from overhead so that its
// highlight misses the camera.

export const [COLUMNS, ROWS, WIDTH, HEIGHT] = [4, 3, 128, 96];

export function newCanvas() {
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
  return document.body.appendChild(canvas);
}

const linear = (c) => (c > 0.04045 ? ((c + 0.055) / 1.055) ** 2.4 : c / 12.92);

export function readCanvas(gl) {
  const bytes = new Uint8Array(4 * WIDTH * HEIGHT);
  gl.bindFramebuffer(gl.FRAMEBUFFER, null);
  gl.readPixels(0, 0, WIDTH, HEIGHT, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
  return Array.from(bytes, (byte) => linear(byte / 255));
}

/** For either version of three.js. */
export function drawThree(THREE, renderer, scene, { sky, sun }) {
  const camera = new THREE.OrthographicCamera(0, COLUMNS, 0, -ROWS, 1, 20);
  camera.position.y = 10;
  camera.rotation.x = -Math.PI / 2;
  if (sky) {
    const even = new Uint16Array(4 * 64 * 32).fill(THREE.DataUtils.toHalfFloat(sky));
    scene.environment = new THREE.DataTexture(even, 64, 32, THREE.RGBAFormat, THREE.HalfFloatType);
    scene.environment.mapping = THREE.EquirectangularReflectionMapping;
    scene.environment.needsUpdate = true;
  }
  if (sun) {
    const lamp = new THREE.DirectionalLight(0xffffff, 2 * sun);
    lamp.position.set(Math.sqrt(3), 1, 0);
    scene.add(lamp);
  }
  const target = new THREE.WebGLRenderTarget(WIDTH, HEIGHT, { type: THREE.FloatType });
  const pixels = new Float32Array(4 * WIDTH * HEIGHT);
  renderer.setRenderTarget(target);
  renderer.render(scene, camera);
  renderer.readRenderTargetPixels(target, 0, 0, WIDTH, HEIGHT, pixels);
  return Array.from(pixels);
}
