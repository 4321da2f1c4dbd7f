// Light layers. They are mixed on the GPU when a colour changes, so frames cost no more than before.

import {
  AdditiveBlending,
  Camera,
  Color,
  Group,
  HalfFloatType,
  Mesh,
  NoBlending,
  PlaneGeometry,
  ShaderMaterial,
  WebGLRenderTarget,
} from "three";
import { decoder } from "../lightmaps.js";
import { addDirectional } from "./directional.js";
import { extraMaps, loadMap, materialsOf } from "./extra-maps.js";
import { setPatch } from "./patches.js";

/** Draws one layer over the whole atlas, onto those before it. */
function quadOf({ texture, encoding, gain }, color, number) {
  const material = new ShaderMaterial({
    uniforms: { map: { value: texture }, color: { value: color }, gain: { value: gain } },
    vertexShader: `varying vec2 at;
      void main() { at = uv; gl_Position = vec4( position, 1.0 ); }`,
    fragmentShader: `varying vec2 at;
      uniform sampler2D map;
      uniform vec3 color;
      uniform float gain;
      ${decoder(encoding)}
      void main() {
        gl_FragColor = vec4( gain * color * decodeLightmap( texture2D( map, at ) ), 1.0 );
      }`,
    blending: number ? AdditiveBlending : NoBlending,
    depthTest: false,
  });
  const quad = new Mesh(new PlaneGeometry(2, 2), material);
  return Object.assign(quad, { frustumCulled: false, renderOrder: number });
}

function colorOf(name, value) {
  const rgb = typeof value === "number" ? [value, value, value] : Array.from(value ?? []);
  if (rgb.length !== 3 || !rgb.every((part) => Number.isFinite(part) && part >= 0)) {
    throw new RangeError(`lmbake: layer "${name}" needs a factor or a colour, not ${value}`);
  }
  return new Color().fromArray(rgb);
}

/** Sends "change" after `set`. */
class LightLayers extends EventTarget {
  #layers;
  #colors;
  #atlases = [];
  #renderer;
  #redraw = () => this.#draw();

  constructor(renderer, layers, atlases) {
    super();
    this.#renderer = renderer;
    this.#layers = layers;
    this.#colors = new Map(layers.map(({ name, color = 1 }) => [name, colorOf(name, color)]));
    for (const { maps, materials } of atlases) {
      const { width, height } = maps[0].texture.image;
      const options = { type: HalfFloatType, depthBuffer: false };
      const target = new WebGLRenderTarget(width, height, options);
      const quads = [...this.#colors.values()].map((color, i) => quadOf(maps[i], color, i));
      this.#atlases.push({ target, quads: new Group().add(...quads) });
      const patch = {
        uniforms: { mixedLayers: { value: target.texture } },
        fragmentHead: "uniform sampler2D mixedLayers;",
        light: "bakedLight = texture2D( mixedLayers, vLightMapUv ).rgb;",
      };
      for (const material of materials) setPatch(material, "layers", patch);
    }
    renderer.domElement.addEventListener("webglcontextrestored", this.#redraw);
    this.#draw();
  }

  /** In the file's order. */
  get names() {
    return [...this.#colors.keys()];
  }

  /** @returns {Record<string, number[]>} Each layer's linear RGB factor, by name. */
  get colors() {
    return Object.fromEntries([...this.#colors].map(([name, color]) => [name, color.toArray()]));
  }

  /** The mean light as a multiple of the flat lightmap's, for `scene.environmentIntensity`. */
  get brightness() {
    let [now, saved] = [0, 0];
    for (const { name, color = [1, 1, 1], mean = [] } of this.#layers) {
      const current = this.#colors.get(name).toArray();
      mean.forEach((light, k) => {
        now += light * current[k];
        saved += light * color[k];
      });
    }
    return saved > 0 ? now / saved : 1;
  }

  /** @param {Record<string, number | number[] | Color>} mix Other layers stay as they are. */
  set(mix) {
    const changes = Object.entries(mix).map(([name, value]) => {
      if (this.#colors.has(name)) return [name, colorOf(name, value)];
      const known = [...this.#colors.keys()].join(", ");
      throw new RangeError(`lmbake: there is no layer "${name}"; the layers are ${known}`);
    });
    for (const [name, color] of changes) this.#colors.get(name).copy(color);
    this.#draw();
    this.dispatchEvent(new Event("change"));
  }

  #draw() {
    const renderer = this.#renderer;
    const [before, immersive] = [renderer.getRenderTarget(), renderer.xr.enabled];
    renderer.xr.enabled = false;
    for (const { target, quads } of this.#atlases) {
      renderer.setRenderTarget(target);
      renderer.render(quads, new Camera());
    }
    renderer.xr.enabled = immersive;
    renderer.setRenderTarget(before);
  }

  dispose() {
    this.#renderer.domElement.removeEventListener("webglcontextrestored", this.#redraw);
    for (const { target, quads } of this.#atlases) {
      target.dispose();
      for (const { geometry, material } of quads.children) {
        for (const part of [geometry, material, material.uniforms.map.value]) part.dispose();
      }
    }
  }
}

/**
 * Load a file's layers and show them in the place of its flat lightmaps.
 *
 * @returns {Promise<LightLayers | undefined>} Nothing for a file without layers.
 */
export async function lightLayers(gltf, renderer) {
  const { layers, atlases } = extraMaps(gltf) ?? {};
  if (!layers) return undefined;
  const load = async (atlas) => {
    if (atlas.layers?.length !== layers.length) {
      throw new Error("lmbake: an atlas in LMBAKE_extra_maps lacks a map for each layer");
    }
    const maps = await Promise.all(atlas.layers.map((map) => loadMap(gltf, map)));
    return { maps, materials: await materialsOf(gltf, atlas) };
  };
  const made = new LightLayers(renderer, layers, await Promise.all(atlases.map(load)));
  await addDirectional(gltf);
  return made;
}
