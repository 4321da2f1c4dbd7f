// Reads `LMBAKE_extra_maps`: which materials show each atlas, and the maps that go with it.

/** An extension of ours, unless its version is unknown. */
export function extensionOf(holder, name) {
  const found = holder?.extensions?.[name];
  return found?.version === 1 ? found : undefined;
}

export function extraMaps({ parser }) {
  return extensionOf(parser.json, "LMBAKE_extra_maps");
}

/** The materials of a file that have a lightmap. */
export function bakedMaterials({ scenes }) {
  const found = new Set();
  for (const scene of scenes) {
    scene.traverse(({ material }) => material?.lightMap && found.add(material));
  }
  return [...found];
}

/** Those of them that show this entry of `atlases`. */
export async function materialsOf(gltf, atlas) {
  const flat = await gltf.parser.getDependency("texture", atlas.lightmap.index);
  return bakedMaterials(gltf).filter(({ lightMap }) => lightMap.source === flat?.source);
}

/** @returns {Promise<{texture: import("three").Texture, encoding: string, gain: number}>} */
export async function loadMap({ parser }, { index, intensity = 1 }) {
  const definition = parser.json.textures[index];
  const texture = definition && (await parser.getDependency("texture", index));
  if (!texture) throw new Error(`lmbake: cannot read the map in textures[${index}]`);
  const encoding = definition.extensions?.MX_texture_rgbm ? "mx" : "linear";
  return { texture, encoding, gain: intensity };
}
