// Lightmaps for glTF-Transform: `io.registerExtensions(LIGHTMAP_EXTENSIONS)`.

import { imageExtension } from "./gltf-transform/images.js";
import { linkedExtension } from "./gltf-transform/linked.js";

const texture = (at, lightmap = false) => (at ? [{ kind: "texture", at, lightmap }] : []);

function hubsLinks(value) {
  if (value === null || typeof value !== "object") return [];
  const kind = value.__mhc_link_type;
  return kind ? [{ kind, at: value }] : Object.values(value).flatMap(hubsLinks);
}

const accessorLinks = ({ accessors: at = {} }) =>
  Object.keys(at).map((field) => ({ kind: "accessor", at, field }));

export const LIGHTMAP_EXTENSIONS = [
  linkedExtension("MOZ_lightmap", (json) => texture(json, true)),
  linkedExtension("MX_lightmap", (json) => texture(json.lightMapTexture, true)),
  linkedExtension("LMBAKE_extra_maps", ({ atlases = [] }) =>
    atlases
      .flatMap(({ lightmap, directional, layers = [] }) => [lightmap, directional, ...layers])
      .flatMap((at) => texture(at, true)),
  ),
  linkedExtension("LMBAKE_probe_grid", accessorLinks),
  linkedExtension("LMBAKE_light_volume", accessorLinks),
  imageExtension("MOZ_texture_rgbe", { hasSource: true }),
  imageExtension("MX_texture_rgbm", { hasSource: false }),
  // These hold the environment map that comes with a bake.
  linkedExtension("MOZ_hubs_components", hubsLinks),
  linkedExtension("MX_background", (json) => texture(json.backgroundTexture)),
  linkedExtension("MX_reflection_probes", ({ reflectionProbes = [] }) =>
    reflectionProbes.flatMap((probe) => texture(probe.reflectionProbeTexture)),
  ),
];
