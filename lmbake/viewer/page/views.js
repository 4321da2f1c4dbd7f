// The ways of showing a model.

import { setPatch } from "lmbake/three";
import { desktopMaterial, mobileMaterial, toneOf } from "./hubs.js";

/**
 * @typedef {object} View
 * @property {string} hint
 * @property {(material: import("three").Material, model: object) => import("three").Material} material
 *   Makes a new material from one of the model's.
 * @property {boolean} [flat] Whether it ignores layers, directional maps, probes and volumes.
 * @property {(model: object) => {mapping: number, exposure: number}} [tone]
 */

/** Draws `baked` on surfaces with a lightmap, and `other` on the rest. */
function patched(baked, other) {
  return (material) => {
    const variant = material.clone();
    setPatch(variant, "view", material.lightMap ? baked : other);
    return variant;
  };
}

const NOT_BAKED = { output: "outgoingLight = vec3( 0.1, 0.03, 0.16 );" };

const LIGHT = {
  output: `
    #if defined( USE_LIGHTMAP ) || defined( USE_BAKED_PROBES )
      outgoingLight = bakedLight;
    #else
      ${NOT_BAKED.output}
    #endif`,
};

// Where texels are smaller than pixels, only the squares of 8 by 8 are left.
const GRID = {
  fragmentHead: `
    float checks( vec2 place ) {
      vec2 width = max( fwidth( place ), 1e-4 );
      vec2 wave = abs( fract( 0.5 * place - 0.25 * width ) - 0.5 )
        - abs( fract( 0.5 * place + 0.25 * width ) - 0.5 );
      vec2 mean = 2.0 * wave / width;
      return mean.x * mean.y;
    }`,
  output: `
    vec2 texel = vLightMapUv * vec2( textureSize( lightMap, 0 ) );
    vec3 tint = mix( vec3( 0.5, 0.7, 1.0 ), vec3( 1.0, 0.85, 0.6 ), 0.5 + 0.5 * checks( texel / 8.0 ) );
    outgoingLight = tint * ( 0.7 + 0.3 * checks( texel ) ) * ( 0.15 + 0.85 * bakedLight / ( bakedLight + 0.5 ) );`,
};

/** @type {Record<string, View>} */
export const VIEWS = {
  Final: {
    hint: "As three.js shows it with lmbake's plug-in.",
    material: (material) => material.clone(),
  },
  "Flat lightmap": {
    hint: "Without layers, directional maps, probes and light volumes.",
    material: (material) => material.clone(),
    flat: true,
  },
  "Light only": {
    hint: "The baked light alone. Purple has none.",
    material: patched(LIGHT, LIGHT),
  },
  "No lightmap": {
    hint: "Colours under an even white light.",
    material: patched({ light: "bakedLight = vec3( 1.0 );" }, null),
  },
  "Texel grid": {
    hint: "One check a texel, tinted in squares of 8. Purple has no lightmap.",
    material: patched(GRID, NOT_BAKED),
  },
  "Hubs desktop": {
    hint: "High quality. Hubs reads only MOZ_lightmap.",
    material: desktopMaterial,
    flat: true,
    tone: toneOf,
  },
  "Hubs mobile": {
    hint: "Low quality, as on phones and headsets: no lamps, and lit materials π times brighter.",
    material: mobileMaterial,
    flat: true,
    tone: toneOf,
  },
};
