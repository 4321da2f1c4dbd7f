// Lights moving objects from `LMBAKE_probe_grid`, and surfaces from those objects' light volumes.

import { Box3, Matrix3, Matrix4, Vector3 } from "three";
import { cache } from "../lightmaps.js";
import { FLOATS, ProbeGrid } from "../probe-grid.js";
import { bakedMaterials, extensionOf } from "./extra-maps.js";
import { harmonicsGlsl, IRRADIANCE_OVER_PI } from "./harmonics.js";
import { setPatch } from "./patches.js";
import { Volumes } from "./volumes.js";

const PROBE = {
  fragmentHead: `#define USE_BAKED_PROBES
    uniform vec3 probeHarmonics[ 9 ];
    uniform mat3 probeAxes;`,
  probe: `{
    vec3 d = normalize( probeAxes * ( normal * mat3( viewMatrix ) ) );
    bakedLight = ${harmonicsGlsl((i) => `probeHarmonics[ ${i} ]`, "d", IRRADIANCE_OVER_PI)};
  }`,
};

const takesProbe = (material) =>
  !material.lightMap &&
  (material.isMeshStandardMaterial ||
    material.isMeshLambertMaterial ||
    material.isMeshPhongMaterial);

/** The meshes that a probe can light, in an object and in those children that `belong` to it. */
function meshesIn(object, belongs) {
  const own = object.isMesh && [object.material].flat().some(takesProbe) ? [object] : [];
  return own.concat(...object.children.filter(belongs).map((child) => meshesIn(child, belongs)));
}

/** The middle of some meshes, in an object's space. */
function middleOf(object, meshes) {
  object.updateWorldMatrix(true, true);
  const [bounds, toObject] = [new Box3(), object.matrixWorld.clone().invert()];
  for (const mesh of meshes) {
    const boxed = mesh.isInstancedMesh ? mesh : mesh.geometry;
    boxed.computeBoundingBox();
    const matrix = toObject.clone().multiply(mesh.matrixWorld);
    bounds.union(boxed.boundingBox.clone().applyMatrix4(matrix));
  }
  return bounds.getCenter(new Vector3());
}

const [place, bonePlace] = [new Vector3(), new Vector3()];

/** Where a mover is in the world. Bones can carry a skinned mesh far from its own node. */
function placeOf(object, { middle, bones }) {
  if (!bones?.length) return object.localToWorld(place.copy(middle));
  place.set(0, 0, 0);
  for (const bone of bones) place.add(bone.getWorldPosition(bonePlace));
  return place.divideScalar(bones.length);
}

class MovingLight {
  #root;
  #volumes;
  #surfaces = [];
  #movers = new Map();
  #toGrid = new Matrix4();
  #axes = { value: new Matrix3() };

  constructor(gltf, nodes, grid, volumes) {
    this.#root = gltf.scene;
    /** @type {ProbeGrid} */
    this.grid = grid;
    if (volumes.length) {
      this.#volumes = new Volumes(volumes);
      this.#surfaces = bakedMaterials(gltf);
      for (const each of this.#surfaces) setPatch(each, "volumes", this.#volumes.patch);
    }
    // A node's primitives are children that are no nodes.
    const isPrimitive = (child) => !nodes.has(child);
    gltf.scene.traverse((object) => {
      if (isPrimitive(object)) return;
      // One probe would not suit instances that lie all over the scene.
      const meshes = meshesIn(object, isPrimitive).filter((mesh) => !mesh.isInstancedMesh);
      if (meshes.length || volumes.some((each) => each.object === object))
        this.#add(object, meshes);
    });
    this.update();
  }

  /** The objects that are lit, or that have a volume. */
  get objects() {
    return [...this.#movers.keys()];
  }

  /** Light all of an object from one point, its middle. Its meshes get copies of their materials. */
  add(object) {
    object.traverse((inner) => this.remove(inner));
    this.#add(
      object,
      meshesIn(object, () => true),
    );
    return this;
  }

  #add(object, meshes) {
    const harmonics = new Float32Array(FLOATS);
    const uniforms = { probeHarmonics: { value: harmonics }, probeAxes: this.#axes };
    const [originals, copies] = [new Map(), new Map()];
    const lit = (material) => {
      if (takesProbe(material) && !copies.has(material)) {
        copies.set(material, material.clone());
        setPatch(copies.get(material), "probe", { ...PROBE, uniforms });
      }
      return copies.get(material) ?? material;
    };
    for (const mesh of meshes) {
      originals.set(mesh, mesh.material);
      mesh.material = Array.isArray(mesh.material) ? mesh.material.map(lit) : lit(mesh.material);
    }
    const bones = meshes.find((mesh) => mesh.skeleton)?.skeleton.bones;
    const middle = middleOf(object, meshes);
    this.#movers.set(object, { harmonics, originals, copies, middle, bones });
  }

  /** Give an object its own materials back. */
  remove(object) {
    const { originals = [], copies = [] } = this.#movers.get(object) ?? {};
    for (const [mesh, material] of originals) mesh.material = material;
    for (const [, copy] of copies) copy.dispose();
    this.#movers.delete(object);
    return this;
  }

  /** Call this before drawing a frame in which something has moved. */
  update() {
    this.#root.updateWorldMatrix(true, false);
    const toGrid = this.#toGrid.copy(this.#root.matrixWorld).invert();
    this.#axes.value.setFromMatrix4(toGrid);
    for (const [object, mover] of this.#movers) {
      this.grid.harmonicsAt(placeOf(object, mover).applyMatrix4(toGrid).toArray(), mover.harmonics);
    }
    this.#volumes?.update(this.grid, toGrid);
  }

  dispose() {
    for (const object of this.objects) this.remove(object);
    for (const each of this.#surfaces) setPatch(each, "volumes", null);
    this.#volumes?.dispose();
  }
}

async function floats(parser, index) {
  const values = await parser.getDependency("accessor", index);
  const { count, itemSize } = values;
  return Float32Array.from({ length: count * itemSize }, (_, i) =>
    values.getComponent(Math.floor(i / itemSize), i % itemSize),
  );
}

/** Keeps a grid at the layers' mix. `all` has a grid for each; without it, the one is dimmed. */
function followLayers(light, layers, all) {
  const { harmonics } = light.grid;
  const whole = all?.length === layers.names.length * harmonics.length;
  const grids = whole ? all : harmonics.slice();
  const mix = () => {
    const { names, colors, brightness } = layers;
    const factors = whole ? names.map((name) => colors[name]) : [Array(3).fill(brightness)];
    harmonics.fill(0);
    factors.forEach((color, layer) => {
      const first = layer * harmonics.length;
      for (let i = 0; i < harmonics.length; i++) harmonics[i] += color[i % 3] * grids[first + i];
    });
    light.update();
  };
  layers.addEventListener("change", mix);
  mix();
}

/**
 * Light the file's own objects that have no lightmap, and apply their volumes. Given what
 * `lightLayers` returned, the light follows its mix.
 *
 * @returns {Promise<MovingLight | undefined>} Nothing for a file without a probe grid.
 */
export async function movingLight(gltf, layers) {
  const { parser } = gltf;
  const found = extensionOf(parser.json.scenes?.[parser.json.scene ?? 0], "LMBAKE_probe_grid");
  if (!found) return undefined;
  const read = cache();
  const withArrays = async (fields) => {
    const arrays = Object.entries(fields.accessors).map(async ([name, index]) => [
      name,
      await read(index, () => floats(parser, index)),
    ]);
    return { ...fields, ...Object.fromEntries(await Promise.all(arrays)) };
  };
  // The parser's `associations` keep the nodes of only one scene.
  const objects = parser.json.nodes ? await parser.getDependencies("node") : [];
  const nodes = new Map(objects.map((object, i) => [object, parser.json.nodes[i]]));
  const volumes = [];
  gltf.scene.traverse((object) => {
    const volume = extensionOf(nodes.get(object), "LMBAKE_light_volume");
    if (volume) volumes.push(withArrays({ ...volume, object }));
  });
  const [grid, ...loaded] = await Promise.all([withArrays(found), ...volumes]);
  const light = new MovingLight(gltf, nodes, new ProbeGrid(grid), loaded);
  if (layers) followLayers(light, layers, grid.layers);
  return light;
}
