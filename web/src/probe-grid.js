// Evaluates `LMBAKE_probe_grid`, for any engine.

/** Numbers for each probe: nine harmonics, in RGB. */
export const FLOATS = 27;
const LEAST_WEIGHT = 0.001;

export class ProbeGrid {
  /** The further probes of each cell that has some, by its first corner. */
  #spares;

  /** @param {object} fields The extension's, and each of its accessors as a flat array. */
  constructor({ origin, spacing, counts, fade, harmonics, starts, planes, floors, spares = [] }) {
    const corners = counts[0] * counts[1] * counts[2];
    const count = corners + spares.length;
    const sound =
      counts.every((each) => each >= 2) &&
      harmonics.length === FLOATS * count &&
      starts.length === count + 1 &&
      starts.every((start) => start <= floors.length) &&
      planes.length === 4 * floors.length;
    if (!sound) throw new Error("lmbake: the accessors of LMBAKE_probe_grid do not fit its counts");
    this.#spares = new Map();
    spares.forEach((cell, k) => {
      this.#spares.set(cell, [...(this.#spares.get(cell) ?? []), corners + k]);
    });
    Object.assign(this, { origin, spacing, counts, fade, harmonics, starts, planes, floors });
  }

  /** How much of its weight the walls leave a probe at `q`. */
  #open(probe, q) {
    const { planes, floors, starts, fade } = this;
    let open = 1;
    for (let j = starts[probe]; j < starts[probe + 1]; j++) {
      const at = 4 * j;
      const gap =
        planes[at] * q[0] + planes[at + 1] * q[1] + planes[at + 2] * q[2] + planes[at + 3];
      open = Math.min(open, Math.max(floors[j], gap / fade));
    }
    return open;
  }

  /**
   * The blend of the probes that a point of the scene can see.
   *
   * @param {number[]} position
   */
  harmonicsAt(position, blend = new Float32Array(FLOATS)) {
    const { origin, spacing, counts, harmonics } = this;
    const q = position.map((x, k) =>
      Math.min(Math.max(x - origin[k], 0), (counts[k] - 1) * spacing),
    );
    const cell = q.map((x, k) => Math.min(Math.floor(x / spacing), counts[k] - 2));
    const [probes, weights] = [[], []];
    for (let corner = 0; corner < 8; corner++) {
      let [probe, nearness] = [0, 1];
      for (let k = 2; k >= 0; k--) {
        const step = cell[k] + ((corner >> k) & 1);
        probe = probe * counts[k] + step;
        nearness *= 1 - Math.abs(q[k] / spacing - step);
      }
      probes.push(probe);
      weights.push(this.#open(probe, q) * (LEAST_WEIGHT + nearness));
    }
    for (const probe of this.#spares.get(probes[0]) ?? []) {
      probes.push(probe);
      weights.push(this.#open(probe, q) * LEAST_WEIGHT);
    }
    const total = weights.reduce((sum, weight) => sum + weight);
    blend.fill(0);
    probes.forEach((probe, number) => {
      const share = weights[number] / total;
      for (let i = 0; i < FLOATS; i++) blend[i] += share * harmonics[FLOATS * probe + i];
    });
    return blend;
  }
}
