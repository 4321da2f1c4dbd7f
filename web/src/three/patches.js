// Named pieces of GLSL that are added to three.js's built-in materials, in the order given
// but for lmbake's own, which come first.

import { ShaderChunk } from "three";

/**
 * Every field may be left out.
 *
 * @typedef {object} Patch
 * @property {Record<string, {value: unknown}>} [uniforms] Shared with the shader, not copied.
 * @property {string} [vertexHead] Declarations.
 * @property {string} [vertex] Runs once `vLightMapUv` is set.
 * @property {string} [fragmentHead] Declarations.
 * @property {string} [light] Runs on lightmapped materials once `lightMapTexel` is read, and
 *   changes `bakedLight`, the irradiance / π that the surface gets. Lit materials have `normal`.
 * @property {string} [probe] Runs on lit materials without a lightmap, and sets `bakedLight`.
 * @property {string} [output] Changes `outgoingLight`, before tone mapping.
 */

/** Each of these works on the light that those before it leave. */
const FIRST = ["lightmap", "layers", "directional", "volumes"];

const patchesOf = new WeakMap();
const TEXEL = "vec4 lightMapTexel = texture2D( lightMap, vLightMapUv );";
const MAIN = "void main() {";

// three.js would take a few percent off for the specular lobe.
const ADD_LIGHT = `
  #if defined( STANDARD ) && ! defined( USE_SHEEN )
    reflectedLight.indirectDiffuse += bakedLight * diffuseColor.rgb * ( 1.0 - metalnessFactor );
  #else
    irradiance += bakedLight * PI;
  #endif`;

function replace(source, old, code) {
  if (!source.includes(old)) throw new Error(`lmbake: this three.js has no "${old}" in its shader`);
  return source.replace(old, () => code);
}

const before = (source, mark, code) => replace(source, mark, `${code}\n${mark}`);
const after = (source, mark, code) => replace(source, mark, `${mark}\n${code}`);

/** With multisampling, a thin triangle's UVs could be taken far outside it, in another chart. */
function withCentroid(source, chunk) {
  const declared = "varying vec2 vLightMapUv;";
  const code = replace(ShaderChunk[chunk], declared, `centroid ${declared}`);
  return replace(source, `#include <${chunk}>`, code);
}

const MAPS = "#include <lights_fragment_maps>";

/** The chunk for light from maps, but for the environment's diffuse light, which the bake holds. */
function mapsChunk() {
  const { lights_fragment_maps: chunk } = ShaderChunk;
  const specular = replace(chunk, "getIBLIrradiance( geometryNormal )", "vec3( 0.0 )");
  return replace(specular, "irradiance += lightMapIrradiance;", ADD_LIGHT);
}

function withBakedLight(source, code) {
  const whole = source.replace(MAPS, mapsChunk);
  const used = replace(whole, "lightMapTexel.rgb * lightMapIntensity", "bakedLight * PI");
  return after(used, TEXEL, code);
}

function inOrder(material) {
  const patches = patchesOf.get(material);
  const names = new Set([...FIRST, ...patches.keys()]);
  return [...names].flatMap((name) => patches.get(name) ?? []);
}

function compile(shader) {
  const patches = inOrder(this);
  const code = (stage) => patches.map((patch) => patch[stage] ?? "").join("\n");
  Object.assign(shader.uniforms, ...patches.map((patch) => patch.uniforms));
  const vertex = before(shader.vertexShader, MAIN, code("vertexHead"));
  shader.vertexShader = after(vertex, "#include <uv_vertex>", code("vertex"));
  let fragment = before(shader.fragmentShader, MAIN, `vec3 bakedLight;\n${code("fragmentHead")}`);
  if (this.lightMap) {
    shader.vertexShader = withCentroid(shader.vertexShader, "uv_pars_vertex");
    fragment = withCentroid(fragment, "uv_pars_fragment");
    const plain = "bakedLight = lightMapTexel.rgb * lightMapIntensity * RECIPROCAL_PI;";
    fragment = withBakedLight(fragment, `${plain}\n${code("light")}`);
  } else if (code("probe").trim()) {
    fragment = fragment.replace(MAPS, () => `${code("probe")}\n${ADD_LIGHT}\n${mapsChunk()}`);
  }
  shader.fragmentShader = before(fragment, "#include <opaque_fragment>", code("output"));
}

function programKey() {
  return JSON.stringify(inOrder(this), (key, value) => (key === "uniforms" ? undefined : value));
}

function clone() {
  const twin = new this.constructor().copy(this);
  for (const [name, patch] of patchesOf.get(this)) setPatch(twin, name, patch);
  return twin;
}

/**
 * Add a patch to a material and to its later clones, replace it, or with `null` take it off.
 * This takes over the material's `onBeforeCompile`.
 *
 * @param {Patch | null} patch
 */
export function setPatch(material, name, patch) {
  if (!patchesOf.has(material)) {
    patchesOf.set(material, new Map());
    Object.assign(material, { onBeforeCompile: compile, customProgramCacheKey: programKey, clone });
  }
  if (patch) patchesOf.get(material).set(name, patch);
  else patchesOf.get(material).delete(name);
  // three.js keeps a material's earlier programs, but only the uniforms of the latest.
  material.dispose();
  material.needsUpdate = true;
}
