// A curve through points, as in an image editor. The kernel works out the line between them.

/** How near a point the pointer must be to take it, and the least step in x between two. */
const REACH = 0.06;
const GAP = 0.02;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const rounded = (value) => Math.round(value * 100) / 100;

function render({ model, el }) {
  el.innerHTML = `<svg class="lmbake-curve" viewBox="-0.05 -0.05 1.1 1.1" aria-label="Tone curve">
    <title>Drag to add or move a point; double-click one to remove it</title>
    <g transform="matrix(1 0 0 -1 0 1)">
    <path d="M0 0H1V1H0ZL1 1M.25 0V1M.5 0V1M.75 0V1M0 .25H1M0 .5H1M0 .75H1"/>
    <polyline/><g class="points"></g></g></svg>`;
  const svg = el.firstChild;
  const handles = svg.querySelector(".points");

  const draw = () => {
    const line = model.get("line");
    const points = line.map((y, i) => `${i / (line.length - 1)},${y}`);
    svg.querySelector("polyline").setAttribute("points", points.join(" "));
    const circle = ([x, y]) => `<circle r=".03" cx="${Number(x)}" cy="${Number(y)}"/>`;
    handles.innerHTML = model.get("value").map(circle).join("");
  };
  model.on("change:value", draw);
  model.on("change:line", draw);
  draw();

  const commit = (points) => {
    model.set("value", points);
    model.save_changes();
  };
  const place = (event) => {
    const inverse = handles.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(inverse);
    return [clamp(x, 0, 1), clamp(y, 0, 1)];
  };
  const under = ([x, y]) =>
    model.get("value").findIndex((point) => Math.hypot(point[0] - x, point[1] - y) < REACH);
  // A point stays between its neighbours, so that the curve never falls.
  const moved = (points, i, [x, y]) => {
    const [low, high] = [points[i - 1] ?? [0, 0], points[i + 1] ?? [1 + GAP, 1]];
    const point = [clamp(x, low[0] + GAP, high[0] - GAP), clamp(y, low[1], Math.min(high[1], 1))];
    return points.with(i, point.map(rounded));
  };

  let held = -1;
  svg.onpointerdown = (event) => {
    const [[x, y], points] = [place(event), model.get("value")];
    const at = [Math.max(x, GAP), y];
    svg.setPointerCapture(event.pointerId);
    held = under(at);
    if (held < 0) held = points.findIndex((point) => Math.abs(point[0] - at[0]) < 2 * GAP);
    if (held >= 0) return;
    held = points.filter((point) => point[0] < at[0]).length;
    commit(moved(points.toSpliced(held, 0, at), held, at));
  };
  svg.onpointermove = (event) => {
    if (held >= 0) commit(moved(model.get("value"), held, place(event)));
  };
  svg.onlostpointercapture = () => (held = -1);
  svg.ondblclick = (event) => {
    const i = under(place(event));
    if (i >= 0) commit(model.get("value").toSpliced(i, 1));
  };
}

export default { render };
