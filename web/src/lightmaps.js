// What a glTF file says of its lightmaps, in one form for every engine.

/**
 * A surface shows albedo × gain × decode(texel), read at TEXCOORD_1 × scale + offset.
 *
 * @typedef {object} Lightmap
 * @property {number} texture An index into the file's textures.
 * @property {keyof typeof DECODERS} encoding
 * @property {number} gain
 * @property {number[]} rect The scale in u and v, then the offset.
 */

const DECODERS = {
  linear: "return texel.rgb;",
  mx: "return 34.49 * pow(texel.a, 2.2) * texel.rgb;",
  needle: `vec3 c = 8.0 * texel.a * texel.rgb;
    return mix(c / 12.92, pow((c + 0.055) / 1.055, vec3(2.4)), step(0.04045, c));`,
};

/** The GLSL of `vec3 decodeLightmap(vec4 texel)`. */
export function decoder(encoding) {
  return `vec3 decodeLightmap(vec4 texel) {\n${DECODERS[encoding]}\n}`;
}

export function isUnlit(material) {
  return Boolean(material?.extensions?.KHR_materials_unlit);
}

/** @returns {Lightmap | undefined} A material's `MOZ_lightmap`. */
export function materialLightmap(material) {
  const found = material?.extensions?.MOZ_lightmap;
  if (!found) return undefined;
  const gain = (found.intensity ?? 1) / (isUnlit(material) ? 1 : Math.PI);
  return { texture: found.index, encoding: "linear", gain, rect: [1, 1, 0, 0] };
}

function mxLightmap(node) {
  const found = node.extensions?.MX_lightmap;
  if (!found) return undefined;
  const { lightMapTexture, intensity = 1, scale = [1, 1], offset = [0, 0] } = found;
  const rect = [...scale, ...offset];
  return { texture: lightMapTexture.index, encoding: "mx", gain: intensity, rect };
}

export const NEEDLE_TYPES = { lightmap: 0, sky: 1, reflection: 2 };

/** The index of the texture in a slot of `NEEDLE_lightmaps`, if it is in the file. */
export function needleTexture(json, type, slot) {
  const entry = json.extensions?.NEEDLE_lightmaps?.textures?.find(
    (each) => each.type === type && (each.index ?? 0) === slot,
  );
  const digits = entry?.pointer?.match(/^\/?textures\/(\d+)$/)?.[1];
  return digits && Number(digits);
}

function needleLightmap(json, node) {
  const components = node.extensions?.NEEDLE_components?.builtin_components;
  const renderer = components?.find((component) => component?.lightmapIndex >= 0);
  const texture = renderer && needleTexture(json, NEEDLE_TYPES.lightmap, renderer.lightmapIndex);
  if (texture === undefined) return undefined;
  const { x = 1, y = 1, z = 0, w = 0 } = renderer.lightmapScaleOffset ?? {};
  const rect = [x, y, z, 1 - y - w];
  return { texture, encoding: "needle", gain: 1 / Math.PI, rect };
}

/** @returns {Lightmap | undefined} A node's `MX_lightmap`, or its entry in `NEEDLE_lightmaps`. */
export function nodeLightmap(json, node) {
  return node.mesh === undefined ? undefined : (mxLightmap(node) ?? needleLightmap(json, node));
}

/** Where a lightmapped node's mesh has no second UV set, make it the first, as Third Room does. */
export function completeUvSets(json) {
  const lit = (json.nodes ?? []).filter((node) => nodeLightmap(json, node));
  for (const primitive of lit.flatMap((node) => json.meshes[node.mesh].primitives)) {
    for (const holder of [primitive, primitive.extensions?.KHR_draco_mesh_compression]) {
      const attributes = holder?.attributes;
      if (attributes?.TEXCOORD_0 !== undefined) attributes.TEXCOORD_1 ??= attributes.TEXCOORD_0;
    }
  }
}

/**
 * The rect of each of a node's GPU instances, if they have their own.
 *
 * @param {(accessor: number) => Promise<ArrayLike<number>> | ArrayLike<number>} floats
 * @returns {Promise<Float32Array | undefined>}
 */
export async function instanceRects(node, floats) {
  const { _LIGHTMAP_SCALE, _LIGHTMAP_OFFSET } =
    node.extensions?.EXT_mesh_gpu_instancing?.attributes ?? {};
  if (_LIGHTMAP_SCALE === undefined || _LIGHTMAP_OFFSET === undefined) return undefined;
  const parts = [await floats(_LIGHTMAP_SCALE), await floats(_LIGHTMAP_OFFSET)];
  return Float32Array.from(
    { length: 2 * parts[0].length },
    (_, i) => parts[(i >> 1) & 1][2 * (i >> 2) + (i & 1)],
  );
}

/** The index of a texture's Radiance image, if it has one. */
export function rgbeSource(texture) {
  return texture?.extensions?.MOZ_texture_rgbe?.source;
}

/** A function that gives what `make` gave before for the same key. */
export function cache() {
  const made = new Map();
  return (key, make) => {
    if (!made.has(key)) made.set(key, make());
    return made.get(key);
  };
}
