// `LMBAKE_light_volume`: the glow and soft shadow that moving objects put on lightmapped surfaces.
//
// The form factors are uploaded once. A frame changes only a table with a row for each object.

import {
  Data3DTexture,
  DataTexture,
  DataUtils,
  FloatType,
  HalfFloatType,
  LinearFilter,
  Matrix3,
  Matrix4,
  RGBAFormat,
  SphericalHarmonics3,
  Vector3,
} from "three";
import { harmonicsGlsl, RADIANCE } from "./harmonics.js";

const MOST_PARTS = 8;
/** The side of a 3D texture on all but the oldest devices. */
const MOST_DEPTH = 2048;
/** Where each field starts in a row of the table, in RGBA texels. */
const [TO_VOLUME, SHAPE, SLAB, TO_GRID, HARMONICS, PARTS] = [0, 3, 4, 5, 8, 17];
const WIDTH = PARTS + MOST_PARTS;

const VARYINGS = "varying vec3 vBakedPlace, vBakedNormal;";

const VERTEX = `{
  mat4 toWorld = modelMatrix;
  #ifdef USE_INSTANCING
    toWorld *= instanceMatrix;
  #endif
  vBakedPlace = ( toWorld * vec4( position, 1.0 ) ).xyz;
  vBakedNormal = normalize( normal * inverse( mat3( toWorld ) ) );
}`;

const HEAD = `${VARYINGS}
  uniform highp sampler2D volumeTable;
  uniform mediump sampler3D volumeFactors;

  vec3 volumeChange( int row ) {
    #define FIELD( at ) texelFetch( volumeTable, ivec2( at, row ), 0 )
    mat3x4 toVolume = mat3x4( FIELD( ${TO_VOLUME} ), FIELD( ${TO_VOLUME + 1} ), FIELD( ${TO_VOLUME + 2} ) );
    vec3 p = vec4( vBakedPlace, 1.0 ) * toVolume;
    vec4 shape = FIELD( ${SHAPE} );
    float knee = shape.x, reach = shape.y, side = shape.z;
    if ( ! ( length( p ) < reach ) ) return vec3( 0.0 );

    vec3 n = normalize( vec4( vBakedNormal, 0.0 ) * toVolume );
    vec3 u = p / ( abs( p ) + knee ) * ( reach + knee ) / reach;
    vec3 at = 0.5 + 0.5 * ( u + 1.0 ) * ( side - 1.0 ) + FIELD( ${SLAB} ).xyz;
    vec3 size = vec3( textureSize( volumeFactors, 0 ) ), total = vec3( 0.0 ), glow = vec3( 0.0 );
    for ( int part = 0; part < int( shape.w ); part ++, at.x += side ) {
      vec3 factor = textureLod( volumeFactors, at / size, 0.0 ).xyz;
      total += factor;
      glow += dot( n, factor ) * FIELD( ${PARTS} + part ).rgb;
    }
    vec3 change = max( glow, 0.0 );
    float filled = dot( n, total );
    if ( filled > 1e-6 ) {
      mat3 toGrid = mat3( FIELD( ${TO_GRID} ).xyz, FIELD( ${TO_GRID + 1} ).xyz, FIELD( ${TO_GRID + 2} ).xyz );
      vec3 d = normalize( toGrid * total );
      change -= filled * ${harmonicsGlsl((i) => `FIELD( ${HARMONICS + i} ).rgb`, "d", RADIANCE)};
    }
    return min( 4.0 - 4.0 * length( p ) / reach, 1.0 ) * change;
    #undef FIELD
  }`;

const LIGHT = `
  for ( int row = 0; row < textureSize( volumeTable, 0 ).y; row ++ ) {
    bakedLight = max( bakedLight + volumeChange( row ), 0.0 );
  }`;

/** Parts lie side by side along x, and volumes along z. Copies of an object share a slab. */
function factorTexture(volumes) {
  const slabs = new Map();
  let [width, height, depth] = [0, 0, 0];
  for (const { transfer, side, parts } of volumes) {
    if (!(parts.length <= MOST_PARTS) || transfer.length !== 3 * parts.length * side ** 3) {
      throw new Error("lmbake: the accessor of an LMBAKE_light_volume does not fit its size");
    }
    if (slabs.has(transfer)) continue;
    slabs.set(transfer, { side, count: parts.length, z: depth });
    width = Math.max(width, side * parts.length);
    height = Math.max(height, side);
    depth += side;
  }
  if (depth > MOST_DEPTH) {
    throw new Error(`lmbake: ${slabs.size} different light volumes are too many for a texture`);
  }
  const data = new Uint16Array(4 * width * height * depth);
  for (const [transfer, { side, count, z }] of slabs) {
    for (let item = 0; item < transfer.length / 3; item++) {
      const point = Math.floor(item / count);
      const row = (z + Math.floor(point / side ** 2)) * height + (Math.floor(point / side) % side);
      const at = 4 * (row * width + (item % count) * side + (point % side));
      for (let k = 0; k < 3; k++) data[at + k] = DataUtils.toHalfFloat(transfer[3 * item + k]);
    }
  }
  const texture = Object.assign(new Data3DTexture(data, width, height, depth), {
    type: HalfFloatType,
    minFilter: LinearFilter,
    magFilter: LinearFilter,
    needsUpdate: true,
  });
  return { texture, slabs };
}

function isShown(object) {
  return object.visible && (!object.parent || isShown(object.parent));
}

const [placed, inverse, axes] = [new Matrix4(), new Matrix4(), new Matrix3()];
const [vector, light, harmonics] = [new Vector3(), new Vector3(), new SphericalHarmonics3()];

export class Volumes {
  #volumes;
  #factors;
  #table;

  /** @param {object[]} volumes The extension's fields, with `transfer` read, and their `object`. */
  constructor(volumes) {
    const { texture, slabs } = factorTexture(volumes);
    const rows = new Float32Array(4 * WIDTH * volumes.length);
    this.#factors = texture;
    this.#table = new DataTexture(rows, WIDTH, volumes.length, RGBAFormat, FloatType);
    this.#volumes = volumes.map((volume, i) => ({
      ...volume,
      z: slabs.get(volume.transfer).z,
      toNode: new Matrix4()
        .makeScale(...volume.scale.map((factor) => 1 / factor))
        .multiply(new Matrix4().makeTranslation(...volume.center)),
      row: rows.subarray(4 * WIDTH * i, 4 * WIDTH * (i + 1)),
    }));
    /** For the lightmapped materials. */
    this.patch = {
      uniforms: { volumeTable: { value: this.#table }, volumeFactors: { value: texture } },
      vertexHead: VARYINGS,
      vertex: VERTEX,
      fragmentHead: HEAD,
      light: LIGHT,
    };
  }

  /** @param {Matrix4} toGrid From the world to the space of the probe grid. */
  update(grid, toGrid) {
    for (const { object, toNode, knee, reach, side, parts, z, row } of this.#volumes) {
      const put = (field, ...values) => row.set(values, 4 * field);
      object.updateWorldMatrix(true, false);
      placed.multiplyMatrices(object.matrixWorld, toNode);
      const shown = isShown(object) && placed.determinant() !== 0;
      put(SHAPE, knee, shown ? reach : 0, side, parts.length);
      if (!shown) continue;
      put(SLAB, 0, 0, z);
      put(TO_VOLUME, ...inverse.copy(placed).invert().transpose().elements.slice(0, 12));
      put(TO_GRID, ...placed.premultiply(toGrid).elements.slice(0, 12));
      harmonics.fromArray(grid.harmonicsAt(vector.setFromMatrixPosition(placed).toArray()));
      harmonics.coefficients.forEach((rgb, i) => void put(HARMONICS + i, ...rgb));
      axes.setFromMatrix4(placed);
      parts.forEach(({ normal, color, emission }, i) => {
        const aligned = vector.fromArray(normal).length();
        harmonics.getIrradianceAt(vector.applyMatrix3(axes).normalize(), light);
        light.clampScalar(0, Infinity).multiplyScalar(aligned / Math.PI);
        light.addScaledVector(harmonics.coefficients[0], 0.282095 * (1 - aligned));
        put(PARTS + i, ...light.multiply(vector.fromArray(color)).add(vector.fromArray(emission)));
      });
    }
    this.#table.needsUpdate = true;
  }

  dispose() {
    this.#table.dispose();
    this.#factors.dispose();
  }
}
