// Lightmaps for three.js: `new GLTFLoader().register(lightmaps)`.

import {
  DataTextureLoader,
  InstancedBufferAttribute,
  LinearFilter,
  RGBFormat,
  UnsignedInt5999Type,
} from "three";
import {
  cache,
  completeUvSets,
  instanceRects,
  materialLightmap,
  nodeLightmap,
  rgbeSource,
} from "./lightmaps.js";
import { decodeRgbe } from "./rgbe.js";
import { addDirectional } from "./three/directional.js";
import { extraMaps } from "./three/extra-maps.js";
import { INSTANCED, setLightmap } from "./three/materials.js";
import { setPatch } from "./three/patches.js";

export { lightLayers } from "./three/layers.js";
export { movingLight } from "./three/moving.js";
export { panoramas } from "./three/panoramas.js";
export { setPatch };

class RgbeLoader extends DataTextureLoader {
  parse(buffer) {
    return { ...decodeRgbe(new Uint8Array(buffer)), format: RGBFormat, type: UnsignedInt5999Type };
  }
}

/** The meshes under an object, but for those of the given descendants. */
function meshesOf(object, others) {
  if (others.has(object)) return [];
  const below = object.children.flatMap((child) => meshesOf(child, others));
  return object.isMesh ? [object, ...below] : below;
}

class LightmapPlugin {
  name = "MOZ_lightmap";
  #materials = cache();

  constructor(parser) {
    this.parser = parser;
    completeUvSets(parser.json);
  }

  loadTexture(index) {
    const definition = this.parser.json.textures[index];
    const [rgbe, exr] = [rgbeSource(definition), definition.extensions?.EXT_texture_exr?.source];
    if (rgbe !== undefined) return this.#floatTexture(index, rgbe, RgbeLoader);
    if (exr === undefined) return null;
    return import("three/addons/loaders/EXRLoader.js").then(({ EXRLoader }) =>
      this.#floatTexture(index, exr, EXRLoader),
    );
  }

  async #floatTexture(index, source, Loader) {
    const { parser } = this;
    const texture = await parser.loadTextureImage(
      index,
      source,
      new Loader(parser.options.manager),
    );
    return texture && Object.assign(texture, { generateMipmaps: false, minFilter: LinearFilter });
  }

  loadMaterial(index) {
    const lightmap = materialLightmap(this.parser.json.materials[index]);
    if (!lightmap) return null;
    return Promise.all([this.parser.loadMaterial(index), this.#texture(lightmap)]).then(
      ([material, texture]) => setLightmap(material, texture, lightmap),
    );
  }

  loadNode(index) {
    const lightmap = nodeLightmap(this.parser.json, this.parser.json.nodes[index]);
    return lightmap ? this.#loadNode(index, lightmap) : null;
  }

  afterRoot(gltf) {
    return extraMaps(gltf)?.layers ? null : addDirectional(gltf);
  }

  async #texture({ texture: index }) {
    const texture = await this.parser.getDependency("texture", index);
    if (!texture) throw new Error(`lmbake: cannot read the lightmap in textures[${index}]`);
    return texture;
  }

  async #floats(index) {
    const values = await this.parser.getDependency("accessor", index);
    return Array.from({ length: 2 * values.count }, (_, i) => values.getComponent(i >> 1, i & 1));
  }

  async #loadNode(index, lightmap) {
    const { parser } = this;
    const node = parser.json.nodes[index];
    const [object, texture, rects, ...children] = await Promise.all([
      parser.loadNode(index),
      this.#texture(lightmap),
      instanceRects(node, (accessor) => this.#floats(accessor)),
      ...(node.children ?? []).map((child) => parser.getDependency("node", child)),
    ]);
    for (const mesh of meshesOf(object, new Set(children))) {
      if (!mesh.geometry.hasAttribute("uv1")) continue;
      // With attributes of their own, instances have a geometry of their own.
      if (rects) mesh.geometry.setAttribute("lightmapRect", new InstancedBufferAttribute(rects, 4));
      const plain = mesh.material;
      mesh.material = this.#materials(JSON.stringify([plain.uuid, lightmap, !rects]), () => {
        const material = setLightmap(plain.clone(), texture, lightmap);
        if (rects) setPatch(material, "instances", INSTANCED);
        parser.associations.set(material, parser.associations.get(plain));
        return material;
      });
    }
    return object;
  }
}

/** A plug-in for `GLTFLoader.register`. */
export function lightmaps(parser) {
  return new LightmapPlugin(parser);
}
