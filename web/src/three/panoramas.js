// The panoramas that a baked file carries, for `scene.environment` and `scene.background`.

import {
  Camera,
  EquirectangularReflectionMapping,
  HalfFloatType,
  Mesh,
  PlaneGeometry,
  RenderTarget,
  ShaderMaterial,
  SRGBColorSpace,
} from "three";
import { decoder, NEEDLE_TYPES, needleTexture } from "../lightmaps.js";

function indices(json) {
  const scene = json.scenes?.[json.scene ?? 0] ?? {};
  const hubs = [scene, ...(json.nodes ?? [])]
    .map((holder) => holder.extensions?.MOZ_hubs_components?.["environment-settings"])
    .find(Boolean);
  const { MX_reflection_probes: chosen, MX_background: background } = scene.extensions ?? {};
  const probe = json.extensions?.MX_reflection_probes?.reflectionProbes?.[chosen?.reflectionProbe];
  return {
    environment:
      (hubs?.envMapTexture ?? probe?.reflectionProbeTexture)?.index ??
      needleTexture(json, NEEDLE_TYPES.reflection, 0),
    background:
      (hubs?.backgroundTexture ?? background?.backgroundTexture)?.index ??
      needleTexture(json, NEEDLE_TYPES.sky, 0),
  };
}

/** Draws a texture into one of linear light with +Y at v = 1, which is what three.js takes. */
function converted(renderer, texture, { MX_texture_rgbm: rgbm, EXT_texture_exr: exr } = {}) {
  const map = texture.clone();
  if (!rgbm && !map.isDataTexture) map.colorSpace = SRGBColorSpace;
  const material = new ShaderMaterial({
    uniforms: { map: { value: map } },
    vertexShader: `varying vec2 at;
      void main() {
        at = vec2( uv.x, ${exr ? "" : "1.0 - "}uv.y );
        gl_Position = vec4( position, 1.0 );
      }`,
    fragmentShader: `varying vec2 at;
      uniform sampler2D map;
      ${decoder(rgbm ? "mx" : "linear")}
      void main() { gl_FragColor = vec4( decodeLightmap( texture2D( map, at ) ), 1.0 ); }`,
  });
  const quad = Object.assign(new Mesh(new PlaneGeometry(2, 2), material), { frustumCulled: false });
  const { width, height } = map.image;
  const target = new RenderTarget(width, height, { type: HalfFloatType, depthBuffer: false });
  const before = renderer.getRenderTarget();
  renderer.setRenderTarget(target);
  renderer.render(quad, new Camera());
  renderer.setRenderTarget(before);
  for (const part of [map, material, quad.geometry]) part.dispose();
  const dispose = () => {
    target.texture.removeEventListener("dispose", dispose);
    target.dispose();
  };
  target.texture.addEventListener("dispose", dispose);
  return Object.assign(target.texture, { mapping: EquirectangularReflectionMapping });
}

/**
 * `Object.assign(scene, await panoramas(gltf, renderer))` sets those that the file has.
 *
 * @returns {Promise<{environment?: import("three").Texture, background?: import("three").Texture}>}
 */
export async function panoramas({ parser }, renderer) {
  const { json } = parser;
  const found = {};
  for (const [name, index] of Object.entries(indices(json))) {
    const texture = json.textures?.[index] && (await parser.getDependency("texture", index));
    if (texture) found[name] = converted(renderer, texture, json.textures[index].extensions);
  }
  return found;
}
