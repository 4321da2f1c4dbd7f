// A picture that the kernel renders. Gestures go to it as running sums; see Pane in panes.py.

/** Milliseconds after the last turn of the wheel at which the gesture is over. */
const WHEEL_REST = 200;

function render({ model, el }) {
  el.innerHTML = `<div class="lmbake-pane" data-jp-suppress-context-menu>
    <img class="after" draggable="false"><img class="before" alt="before" draggable="false">
    <input type="range" aria-label="Wipe between before and after" step="any">
    <span class="left">before</span><span class="right">after</span></div>`;
  const pane = el.firstChild;
  const wipe = pane.querySelector("input");
  const [width, height] = model.get("shape");
  Object.assign(pane.style, { width: `${width}px`, aspectRatio: width / height });
  pane.querySelector(".after").alt = model.get("label");
  wipe.oninput = () => pane.style.setProperty("--wipe", `${wipe.value}%`);
  wipe.onpointerdown = (event) => event.stopPropagation();

  const show = (name) => {
    const image = pane.querySelector(`.${name}`);
    const bytes = model.get(name);
    URL.revokeObjectURL(image.src);
    if (bytes?.byteLength) image.src = URL.createObjectURL(new Blob([bytes]));
    if (name === "before") pane.classList.toggle("comparing", bytes?.byteLength > 0);
  };
  for (const name of ["after", "before"]) {
    model.on(`change:${name}`, () => show(name));
    show(name);
  }

  const send = (event, moves, going) => {
    const box = pane.getBoundingClientRect();
    const sums = model
      .get("pointer")
      .slice(0, 5)
      .map((sum, i) => sum + (moves[i] ?? 0));
    const at = [event.clientX - box.left, event.clientY - box.top].map((p) => p / box.height);
    model.set("pointer", [...sums, ...at, going]);
    model.save_changes();
  };
  let last = null;
  let resting;
  pane.onpointerdown = (event) => {
    pane.setPointerCapture(event.pointerId);
    last = event;
  };
  pane.onpointermove = (event) => {
    if (!last) return;
    const step = [event.clientX - last.clientX, event.clientY - last.clientY];
    const move = step.map((pixels) => pixels / pane.clientHeight);
    send(event, event.shiftKey || event.buttons > 1 ? [0, 0, ...move] : move, 1);
    last = event;
  };
  pane.onlostpointercapture = (event) => {
    if (last) send(event, [], 0);
    last = null;
  };
  pane.oncontextmenu = (event) => event.preventDefault();
  pane.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    send(event, [0, 0, 0, 0, pixels / 400], 1);
    clearTimeout(resting);
    resting = setTimeout(() => send(event, [], 0), WHEEL_REST);
  };
}

export default { render };
