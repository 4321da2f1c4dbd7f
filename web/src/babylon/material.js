// Makes a Babylon.js material's lightmap its diffuse light. By default it is added as a glow.

import { MaterialPluginBase } from "@babylonjs/core/Materials/materialPluginBase.js";
import { RegisterClass } from "@babylonjs/core/Misc/typeStore.js";
import { decoder } from "../lightmaps.js";

/** The attribute that places a mesh, or each of its instances, in the atlas. */
export const RECT = "lightmapRect";

const VERTEX = {
  CUSTOM_VERTEX_DEFINITIONS: `
    #ifdef BAKED_RECT
      attribute vec4 ${RECT};
    #endif
    centroid varying vec2 vBakedUv;`,
  CUSTOM_VERTEX_MAIN_END: `
    vBakedUv = uv2Updated;
    #ifdef BAKED_RECT
      vBakedUv = vBakedUv * ${RECT}.xy + ${RECT}.zw;
    #endif`,
};

// Not `surfaceAlbedo`, from which Babylon.js has taken 4% for the specular lobe.
const ADD_LIGHT = `
  #ifdef LIGHTMAP
    vec3 bakedLight = decodeLightmap(texture2D(lightmapSampler, vBakedUv)) * vLightmapInfos.y;
    lightmapColor.rgb = vec3(0.0);
    #ifdef UNLIT
      finalDiffuse *= bakedLight;
    #else
      vec3 bakedDiffuse = bakedLight * baseColor * aoOut.ambientOcclusionColor;
      #ifdef METALLICWORKFLOW
        bakedDiffuse *= 1.0 - reflectivityOut.metallic;
      #endif
      #ifdef SS_REFRACTION
        bakedDiffuse *= subSurfaceOut.refractionOpacity;
      #endif
      finalDiffuse += bakedDiffuse;
      #ifdef REFLECTION
        finalIrradiance = vec3(0.0);
      #endif
    #endif
  #endif`;

class BakedLight extends MaterialPluginBase {
  encoding = "linear";

  constructor(material) {
    super(material, "BakedLight", 200, { BAKED_RECT: false, BAKED_ENCODING: "" }, true, true);
  }

  getClassName() {
    return "BakedLight";
  }

  prepareDefines(defines, _scene, mesh) {
    defines.BAKED_RECT = mesh.isVerticesDataPresent(RECT);
    // Babylon.js tells programs apart by their defines alone.
    defines.BAKED_ENCODING = this.encoding;
  }

  getAttributes(attributes, _scene, mesh) {
    if (mesh.isVerticesDataPresent(RECT)) attributes.push(RECT);
  }

  getCustomCode(stage) {
    if (stage === "vertex") return VERTEX;
    return {
      CUSTOM_FRAGMENT_DEFINITIONS: `centroid varying vec2 vBakedUv;\n${decoder(this.encoding)}`,
      CUSTOM_FRAGMENT_BEFORE_FINALCOLORCOMPOSITION: ADD_LIGHT,
    };
  }

  serialize() {
    return { ...super.serialize(), encoding: this.encoding };
  }

  parse(source, scene, rootUrl) {
    super.parse(source, scene, rootUrl);
    this.encoding = source.encoding;
  }
}

/** @param {import("../lightmaps.js").Lightmap} lightmap */
export function setLightmap(material, texture, { encoding, gain }) {
  // Materials are cloned by the names of their plug-ins.
  RegisterClass("BABYLON.BakedLight", BakedLight);
  material.lightmapTexture = Object.assign(texture, { coordinatesIndex: 1, level: gain });
  const plugin = material.pluginManager?.getPlugin("BakedLight") ?? new BakedLight(material);
  plugin.encoding = encoding;
  return material;
}
