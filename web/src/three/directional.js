// Lights normal maps from three directional maps, as Half-Life 2 does.

import { decoder } from "../lightmaps.js";
import { extraMaps, loadMap, materialsOf } from "./extra-maps.js";
import { setPatch } from "./patches.js";

// The maps were baked in the surface's own tangent frame, so the shader needs no frame at all.
const HEAD = `
  uniform sampler2D directionalMap;
  uniform float directionalGain;

  vec3 directionalThird( float third ) {
    float edge = 1.5 / float( textureSize( directionalMap, 0 ).y );
    float v = ( third + clamp( vLightMapUv.y, edge, 1.0 - edge ) ) / 3.0;
    return decodeDirectional( texture2D( directionalMap, vec2( vLightMapUv.x, v ) ) );
  }

  vec3 directionalWeights( vec3 n ) {
    #ifndef USE_TANGENT
      n.y = - n.y; // GLTFLoader has negated normalScale.y.
    #endif
    n.z = max( n.z, 0.004 );
    vec3 facing = max( n * mat3(
      0.8164966, 0.0, 0.5773503,
      - 0.4082483, 0.7071068, 0.5773503,
      - 0.4082483, - 0.7071068, 0.5773503 ), 0.0 );
    return facing * facing / dot( facing, facing );
  }`;

const ABSOLUTE = "bakedLight = directionalGain * bumped;";

/** Light that the encoding cannot tell from none has no direction. */
function relative({ texture, encoding }) {
  const least = texture.isDataTexture ? "1e-12" : encoding === "mx" ? "1e-4" : "2.0 / 255.0";
  return `
    vec3 mean = thirds * vec3( 1.0 / 3.0 );
    float least = ${least} + max3( mean ) / 255.0;
    bakedLight *= ( bumped + least ) / ( mean + least );`;
}

function patchFor(map, layered) {
  return {
    uniforms: { directionalMap: { value: map.texture }, directionalGain: { value: map.gain } },
    fragmentHead: `
      #ifdef USE_LIGHTMAP
        ${decoder(map.encoding).replace("decodeLightmap", "decodeDirectional")}
        ${HEAD}
      #endif`,
    light: `
      #ifdef USE_NORMALMAP_TANGENTSPACE
      {
        mat3 thirds = mat3( directionalThird( 0.0 ), directionalThird( 1.0 ), directionalThird( 2.0 ) );
        vec3 bumped = thirds * directionalWeights( mapN );
        ${layered ? relative(map) : ABSOLUTE}
      }
      #endif`,
  };
}

/** In a file with layers, this comes once those are mixed: the maps then give only a ratio. */
export async function addDirectional(gltf) {
  const { atlases = [], layers } = extraMaps(gltf) ?? {};
  const each = async (atlas) => {
    const materials = (await materialsOf(gltf, atlas)).filter((material) => material.normalMap);
    if (!materials.length) return;
    const patch = patchFor(await loadMap(gltf, atlas.directional), Boolean(layers));
    for (const material of materials) setPatch(material, "directional", patch);
  };
  await Promise.all(atlases.filter((atlas) => atlas.directional).map(each));
}
