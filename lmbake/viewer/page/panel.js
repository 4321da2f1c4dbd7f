// The rows of the control panel. Each function adds one, and returns it so that it can be removed.

const controls = document.querySelector("#controls");
let count = 0;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function addRow(label, input, beside = "", below = "") {
  input.id = `control-${count++}`;
  const name = element("label", { htmlFor: input.id }, label);
  const row = element("div", { className: "row" }, name, input, beside);
  return controls.appendChild(element("div", {}, row, below));
}

/** Calls `update` now and on each change. */
function follow(input, update) {
  input.addEventListener("input", update);
  update();
}

/** @param {Record<string, {hint: string}>} choices By name; `choose` is given one of them. */
export function addChoice(label, choices, choose) {
  const input = element("select", {}, ...Object.keys(choices).map((name) => new Option(name)));
  const hint = element("small");
  follow(input, () => {
    hint.textContent = choices[input.value].hint;
    choose(choices[input.value]);
  });
  return addRow(label, input, "", hint);
}

/** @param {{min: number, max: number, step: number, value: number}} range */
export function addSlider(label, range, set) {
  const input = element("input", { type: "range", ...range });
  const output = element("output");
  follow(input, () => {
    output.value = input.valueAsNumber.toFixed(1);
    set(input.valueAsNumber);
  });
  return addRow(label, input, output);
}

export function addSwitch(label, set) {
  const input = element("input", { type: "checkbox" });
  input.addEventListener("input", () => set(input.checked));
  return addRow(label, input);
}

/** A light's switch, strength and sRGB tint. `set` is called only when the user changes one. */
export function addDimmer(label, { strength, tint }, set) {
  const range = { type: "range", min: 0, max: Math.max(2, 2 * strength), step: "any" };
  const slider = element("input", { ...range, value: strength || 1 });
  const on = element("input", {
    type: "checkbox",
    checked: strength > 0,
    ariaLabel: `${label} on`,
  });
  const color = element("input", { type: "color", value: tint, ariaLabel: `${label} tint` });
  const output = element("output");
  const row = addRow(label, slider, output);
  slider.before(on);
  output.after(color);
  follow(slider, () => {
    output.value = slider.valueAsNumber.toFixed(2);
  });
  row.addEventListener("input", () => set(on.checked * slider.valueAsNumber, color.value));
  return row;
}

export function addNote(text) {
  return controls.appendChild(element("small", {}, text));
}

/** Show text in the element with this id. */
export function say(id, text) {
  document.getElementById(id).textContent = text;
}

export function setTitle(name) {
  document.title = `${name} · lmbake`;
  document.querySelector("summary").textContent = name;
}
