// Lightmaps for PlayCanvas: `app.root.addChild((await loadBake(app, url)).instantiate())`.

import { Asset, PIXELFORMAT_RGB9E5, Texture } from "playcanvas";
import {
  cache,
  completeUvSets,
  instanceRects,
  isUnlit,
  materialLightmap,
  nodeLightmap,
  rgbeSource,
} from "./lightmaps.js";
import { lightmapped, setInstanceRects } from "./playcanvas/materials.js";
import { decodeRgbe } from "./rgbe.js";

const TAG = "gltf-node:";
/** For each type of component that a UV can have, its reader, size and normalised 1. */
const COMPONENTS = {
  5121: ["getUint8", 1, 255],
  5123: ["getUint16", 2, 65535],
  5126: ["getFloat32", 4, 1],
};

/** Collects from PlayCanvas's parser what it does not keep. */
class Parts {
  #views = new Map();
  #nodes = 0;

  options = {
    global: {
      preprocess: (json) => {
        this.json = json;
        completeUvSets(json);
      },
    },
    bufferView: { postprocess: (view, bytes) => this.#views.set(view, bytes) },
    // Entities are cloned from these nodes, tags and all.
    node: { postprocess: (_, node) => node.tags.add(TAG + this.#nodes++) },
    texture: { processAsync: (texture, _, done) => done(null, rgbeSource(texture)) },
    // Radiance images are decoded later, into these empty assets.
    image: {
      processAsync: ({ name = "", mimeType, uri = "" }, done) => {
        const radiance = /^(data:)?image\/vnd.radiance|\.hdr$/i.test(mimeType ?? uri);
        done(null, radiance ? new Asset(name, "texture") : null);
      },
    },
  };

  #view(index) {
    return this.#views.get(this.json.bufferViews[index]);
  }

  async image(index, base) {
    const { uri, bufferView } = this.json.images[index];
    if (uri === undefined) return this.#view(bufferView);
    return new Uint8Array(await (await fetch(new URL(uri, base))).arrayBuffer());
  }

  pairs(index) {
    const { bufferView, byteOffset = 0, componentType, count } = this.json.accessors[index];
    const [get, size, one] = COMPONENTS[componentType];
    const bytes = this.#view(bufferView);
    const data = new DataView(bytes.buffer, bytes.byteOffset + byteOffset);
    const stride = this.json.bufferViews[bufferView].byteStride ?? 2 * size;
    const read = (_, i) => data[get]((i >> 1) * stride + (i & 1) * size, true) / one;
    return Array.from({ length: 2 * count }, read);
  }
}

async function decodeTextures(app, asset, parts, base) {
  for (const [index, texture] of asset.resource.textures.entries()) {
    const source = rgbeSource(parts.json.textures[index]);
    if (source === undefined || texture.resource) continue;
    const { width, height, data } = decodeRgbe(await parts.image(source, base));
    const layout = { width, height, format: PIXELFORMAT_RGB9E5, mipmaps: false, levels: [data] };
    texture.resource = new Texture(app.graphicsDevice, { name: texture.name, ...layout });
    texture.loaded = true;
    app.assets.add(texture);
  }
}

/**
 * Load a glTF file with its lightmaps.
 *
 * @returns {Promise<{asset: Asset, instantiate: (options?: object) => import("playcanvas").Entity}>}
 *   The container, and what to call in place of its `instantiateRenderEntity`.
 */
export async function loadBake(app, url) {
  const parts = new Parts();
  const asset = new Asset(url, "container", { url }, null, parts.options);
  await new Promise((resolve, reject) => {
    asset.once("load", resolve);
    asset.once("error", (error) => reject(new Error(`cannot load ${url}: ${error}`)));
    app.assets.add(asset);
    app.assets.load(asset);
  });
  await decodeTextures(app, asset, parts, new URL(url, globalThis.location.href));

  const { json } = parts;
  const rects = await Promise.all(
    (json.nodes ?? []).map((node) => instanceRects(node, (index) => parts.pairs(index))),
  );
  const materials = cache();

  function light(instance, node, primitive, rects) {
    const definition = json.materials?.[primitive.material];
    const lightmap = nodeLightmap(json, node) ?? materialLightmap(definition);
    if (!lightmap || primitive.attributes.TEXCOORD_1 === undefined) return;
    const texture = asset.resource.textures[lightmap.texture].resource;
    const kind = { unlit: isUnlit(definition), instanced: Boolean(rects) };
    const plain = instance.material;
    instance.material = materials(JSON.stringify([plain.id, lightmap, kind]), () =>
      lightmapped(plain, texture, lightmap, kind),
    );
    if (rects) setInstanceRects(instance, rects);
  }

  function instantiate(options) {
    const root = asset.resource.instantiateRenderEntity(options);
    for (const { entity, meshInstances } of root.findComponents("render")) {
      const tag = entity.tags.list().find((name) => name.startsWith(TAG));
      const index = Number(tag.slice(TAG.length));
      const node = json.nodes[index];
      for (const [i, instance] of meshInstances.entries()) {
        light(instance, node, json.meshes[node.mesh].primitives[i], rects[index]);
      }
    }
    return root;
  }

  return { asset, instantiate };
}
