// What Hubs makes of a file: its components, and its materials on each quality level.

import { setPatch } from "lmbake/three";
import * as THREE from "three";

const SHARED_WITH_BASIC = ["map", "aoMap", "aoMapIntensity", "alphaMap", "lightMap", "fog"];

const TONE_MAPPINGS = new Map([
  ["NoToneMapping", THREE.LinearToneMapping],
  ["LinearToneMapping", THREE.LinearToneMapping],
  ["ReinhardToneMapping", THREE.ReinhardToneMapping],
  ["CineonToneMapping", THREE.CineonToneMapping],
  ["ACESFilmicToneMapping", THREE.ACESFilmicToneMapping],
]);

/** Hubs' lamps shine along +Z. */
function aimed(light) {
  light.position.set(0, 0, 0);
  light.target.position.set(0, 0, 1);
  return light.add(light.target);
}

const LIGHTS = {
  "ambient-light": ({ color, intensity }) => new THREE.AmbientLight(color, intensity),
  "hemisphere-light": ({ skyColor, groundColor, intensity }) =>
    new THREE.HemisphereLight(skyColor, groundColor, intensity),
  "directional-light": ({ color, intensity }) =>
    aimed(new THREE.DirectionalLight(color, intensity)),
  "point-light": ({ color, intensity, range, decay }) =>
    new THREE.PointLight(color, intensity, range, decay),
  "spot-light": ({ color, intensity, range, decay, ...cone }) => {
    const { innerConeAngle: inner = 0, outerConeAngle: outer = Math.PI / 4 } = cone;
    return aimed(new THREE.SpotLight(color, intensity, range, outer, 1 - inner / outer, decay));
  },
};

export function components(object) {
  const found = object.userData.gltfExtensions;
  return found?.MOZ_hubs_components ?? found?.HUBS_components ?? {};
}

/** Hides what Hubs hides, adds its lamps, and returns its environment settings. */
export function applyComponents(root) {
  const objects = [];
  root.traverse((object) => objects.push(object));
  for (const object of objects) {
    const found = components(object);
    if ((found.visible?.visible ?? found.visible) === false) object.visible = false;
    for (const [name, make] of Object.entries(LIGHTS)) {
      if (found[name]) object.add(make(found[name]));
    }
  }
  return objects.map((object) => components(object)["environment-settings"]).find(Boolean) ?? {};
}

/** Hubs' look-up table is Blender's Filmic, to which AgX is the nearest here. */
export function toneOf({ hubs: { toneMapping = "LinearToneMapping", toneMappingExposure = 1 } }) {
  const mapping = TONE_MAPPINGS.get(toneMapping) ?? THREE.AgXToneMapping;
  return { mapping, exposure: toneMappingExposure };
}

export function desktopMaterial(material, { parser }) {
  const variant = material.clone();
  const definition = parser.json.materials?.[parser.associations.get(material)?.materials];
  if (!definition?.extensions?.MOZ_lightmap) variant.lightMap = null;
  return variant;
}

export function mobileMaterial(material, model) {
  const lit = desktopMaterial(material, model);
  if (!lit.isMeshStandardMaterial) return lit;
  const basic = new THREE.MeshBasicMaterial({ color: lit.color });
  THREE.Material.prototype.copy.call(basic, lit);
  for (const name of SHARED_WITH_BASIC) basic[name] = lit[name];
  basic.lightMapIntensity = Math.PI * lit.lightMapIntensity;
  // A basic material has no emission, but has UVs for a specular map that it does not use here.
  basic.specularMap = lit.emissiveMap;
  setPatch(basic, "emission", {
    uniforms: { emission: { value: lit.emissive.clone().multiplyScalar(lit.emissiveIntensity) } },
    fragmentHead: "uniform vec3 emission;",
    output: `outgoingLight += emission${lit.emissiveMap ? " * texelSpecular.rgb" : ""};`,
  });
  return basic;
}
