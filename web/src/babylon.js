// Lightmaps for Babylon.js: call `registerLightmaps()` once, then load glTF files as usual.

import { VertexBuffer } from "@babylonjs/core/Buffers/buffer.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Texture } from "@babylonjs/core/Materials/Textures/texture.js";
import {
  registerGLTFExtension,
  unregisterGLTFExtension,
} from "@babylonjs/loaders/glTF/2.0/glTFLoaderExtensionRegistry.js";
import { RECT, setLightmap } from "./babylon/material.js";
import {
  cache,
  completeUvSets,
  instanceRects,
  materialLightmap,
  nodeLightmap,
  rgbeSource,
} from "./lightmaps.js";
import { decodeRgbe } from "./rgbe.js";

const NAME = "lmbake_lightmaps";

class LightmapExtension {
  name = NAME;
  enabled = true;
  // Before the extensions that load a material's properties themselves.
  order = 50;
  #made = cache();

  constructor(loader) {
    this.loader = loader;
  }

  dispose() {
    this.loader = null;
  }

  onLoading() {
    const { gltf, parent } = this.loader;
    completeUvSets(gltf);
    // An instance shares its source's material, but copies may lie in different atlases.
    if (gltf.nodes?.some((node) => nodeLightmap(gltf, node))) parent.createInstances = false;
  }

  loadMaterialPropertiesAsync(context, definition, material) {
    const lightmap = materialLightmap(definition);
    if (!lightmap) return null;
    return Promise.all([
      this.#texture(lightmap),
      this.loader.loadMaterialPropertiesAsync(context, definition, material),
    ]).then(([texture]) => setLightmap(material, texture, lightmap));
  }

  async onReady() {
    const { gltf } = this.loader;
    for (const node of gltf.nodes ?? []) {
      const lightmap = nodeLightmap(gltf, node);
      if (lightmap) await this.#lightNode(node, lightmap);
    }
  }

  async #lightNode(node, lightmap) {
    const { loader } = this;
    const rects = await instanceRects(node, (index) =>
      loader._loadFloatAccessorAsync(`/accessors/${index}`, loader.gltf.accessors[index]),
    );
    for (const mesh of node._primitiveBabylonMeshes ?? []) {
      if (!mesh.material || !mesh.isVerticesDataPresent(VertexBuffer.UV2Kind)) continue;
      mesh.material = await this.#material(mesh.material, lightmap);
      if (rects) {
        mesh.thinInstanceSetBuffer(RECT, rects, 4, true);
      } else {
        // One rect for all instances of the mesh, however many there may be.
        const once = { stride: 4, instanced: true, divisor: 2 ** 30 };
        mesh.setVerticesBuffer(new VertexBuffer(mesh.getEngine(), lightmap.rect, RECT, once));
      }
    }
  }

  #material(plain, lightmap) {
    const { texture, gain, encoding } = lightmap;
    return this.#made(`material ${plain.uniqueId} ${texture} ${gain} ${encoding}`, async () => {
      const loaded = await this.#texture(lightmap);
      const material = setLightmap(plain.clone(plain.name), loaded, lightmap);
      this.loader.parent.onMaterialLoadedObservable.notifyObservers(material);
      return material;
    });
  }

  /** The gain is a property of the texture, so each gain has a texture, on the same image. */
  #texture({ texture: index, gain }) {
    return this.#made(`texture ${index} ${gain}`, async () => {
      const source = rgbeSource(this.loader.gltf.textures[index]);
      const texture = await (source === undefined ? this.#plain(index) : this.#rgbe(source));
      texture.gammaSpace = false;
      texture.wrapU = texture.wrapV = Texture.CLAMP_ADDRESSMODE;
      texture.updateSamplingMode(Texture.BILINEAR_SAMPLINGMODE);
      return texture;
    });
  }

  #plain(index) {
    const info = { index, texCoord: 1, nonColorData: true };
    return this.loader.loadTextureInfoAsync(`/textures/${index}`, info);
  }

  async #rgbe(source) {
    const { loader } = this;
    const shared = await this.#made(`image ${source}`, async () => {
      const view = await loader.loadImageAsync(`/images/${source}`, loader.gltf.images[source]);
      const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
      const { width, height, data } = decodeRgbe(bytes);
      const texture = new RawTexture(
        ...[data, width, height, Constants.TEXTUREFORMAT_RGB, loader.babylonScene, false, false],
        ...[Texture.BILINEAR_SAMPLINGMODE, Constants.TEXTURETYPE_UNSIGNED_INT_5_9_9_9_REV],
      );
      loader.parent.onTextureLoadedObservable.notifyObservers(texture);
      return texture;
    });
    const texture = shared.clone();
    loader.parent.onTextureLoadedObservable.notifyObservers(texture);
    return texture;
  }
}

/** Make Babylon.js's glTF loader read lightmaps. */
export function registerLightmaps() {
  unregisterGLTFExtension(NAME);
  registerGLTFExtension(NAME, false, (loader) => new LightmapExtension(loader));
}
