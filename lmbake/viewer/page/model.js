// A loaded file, with all that the stage and the views need to know of it.

import { lightLayers, lightmaps, movingLight, panoramas } from "lmbake/three";
import { Color, HemisphereLight, Mesh, MeshStandardMaterial, SphereGeometry, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";
import { boundsOf, focusOf } from "./bounds.js";
import { applyComponents } from "./hubs.js";

function describe(meshes) {
  const triangles = meshes.reduce((sum, { geometry, count }) => {
    const corners = (geometry.index ?? geometry.attributes.position)?.count ?? 0;
    return sum + (count * corners) / 3;
  }, 0);
  const atlases = new Set(meshes.map((mesh) => mesh.material.lightMap?.image).filter(Boolean));
  const sizes = Map.groupBy(atlases, ({ width, height }) => `${width} × ${height}`);
  const list = [...sizes].map(([size, { length }]) => (length > 1 ? `${length} of ${size}` : size));
  return `${triangles.toLocaleString("en")} triangles\nLightmaps: ${list.join(", ") || "none"}`;
}

export class Model {
  /** The meshes that are shown. */
  meshes = [];

  constructor(gltf, { environment, background, layers, moving }) {
    this.layers = layers;
    this.moving = moving;
    this.gltf = gltf;
    this.parser = gltf.parser;
    this.root = gltf.scene;
    this.hubs = applyComponents(this.root);
    this.environment = environment;
    this.background =
      background ?? (this.hubs.backgroundColor && new Color(this.hubs.backgroundColor));
    this.root.updateMatrixWorld();
    let lit = Boolean(environment);
    this.root.traverseVisible((object) => {
      if (object.isMesh) this.meshes.push(object);
      lit ||= object.isLight;
    });
    /** Each mesh's own material. Views show copies. */
    this.materials = new Map(this.meshes.map((mesh) => [mesh, mesh.material]));
    const baked = this.meshes.filter((mesh) => mesh.material.lightMap);
    // A file that has not been baked would be black.
    if (!lit && !baked.length) this.root.add(new HemisphereLight(0xffffff, 0x555555, Math.PI));
    /** Without a sky dome, which has no lightmap, or a vast ground. */
    this.bounds = focusOf(baked.length ? baked : this.meshes);
    this.centre = this.bounds.getCenter(new Vector3());
    this.size = this.bounds.getSize(new Vector3()).length() || 1;
    this.reach = 2 * boundsOf(this.meshes).getSize(new Vector3()).length();
    this.facts = describe(this.meshes);
    if (moving) this.#addBall();
  }

  /** A white ball, at first hidden, that shows what the probes give an avatar. */
  #addBall() {
    this.ball = new Mesh(new SphereGeometry(1, 48, 24), new MeshStandardMaterial());
    this.ball.scale.setScalar(Math.min(this.size / 20, 0.4));
    this.ball.visible = false;
    this.root.add(this.ball);
    this.moving.add(this.ball);
    this.materials.set(this.ball, this.ball.material);
  }

  dispose() {
    const parts = [this.environment, this.background, this.layers, this.moving];
    for (const [mesh, material] of this.materials) {
      parts.push(mesh, mesh.geometry, ...Object.values(material));
    }
    for (const part of parts) part?.dispose?.();
  }
}

/** @param {ArrayBuffer} glb */
export async function loadModel(glb, renderer) {
  const ktx2 = new KTX2Loader().detectSupport(renderer);
  try {
    const gltf = await new GLTFLoader().register(lightmaps).setKTX2Loader(ktx2).parseAsync(glb, "");
    if (!gltf.scene) throw new Error("The file has no scene.");
    const layers = await lightLayers(gltf, renderer);
    const moving = await movingLight(gltf, layers);
    return new Model(gltf, { ...(await panoramas(gltf, renderer)), layers, moving });
  } finally {
    ktx2.dispose();
  }
}
