// node grid.js: reads a probe grid and `places` as JSON, and writes the harmonics at each place.

import { readFileSync } from "node:fs";
import { ProbeGrid } from "lmbake/probe-grid";

const { places, ...fields } = JSON.parse(readFileSync(0, "utf8"));
const grid = new ProbeGrid(fields);
console.log(JSON.stringify(places.map((place) => [...grid.harmonicsAt(place)])));
