// Spherical harmonics in GLSL, in the order and scale of three.js' `SphericalHarmonics3`.

/** The factors of bands 0, 1 and 2. */
export const RADIANCE = "vec3( 1.0 )";
export const IRRADIANCE_OVER_PI = "vec3( 1.0, 2.0 / 3.0, 0.25 )";

/** An expression for the light toward the unit vector `d`, where `h(i)` names a coefficient. */
export function harmonicsGlsl(h, d, bands) {
  const [x, y, z] = [..."xyz"].map((axis) => `${d}.${axis}`);
  return `max( vec3( 0.0 ), mat3(
    0.282095 * ${h(0)},
    0.488603 * ( ${y} * ${h(1)} + ${z} * ${h(2)} + ${x} * ${h(3)} ),
    1.092548 * ( ${x} * ${y} * ${h(4)} + ${y} * ${z} * ${h(5)} + ${x} * ${z} * ${h(7)} )
      + 0.315392 * ( 3.0 * ${z} * ${z} - 1.0 ) * ${h(6)}
      + 0.546274 * ( ${x} * ${x} - ${y} * ${y} ) * ${h(8)} ) * ${bands} )`;
}
