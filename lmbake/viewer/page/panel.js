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

/** Show text in the element with this id. */
export function say(id, text) {
  document.getElementById(id).textContent = text;
}

export function setTitle(name) {
  document.title = `${name} · lmbake`;
  document.querySelector("summary").textContent = name;
}
