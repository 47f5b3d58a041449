// A scatter plot of one layer's codes, on which pairs can be pointed at and selected.
const MARGIN = 0.04;
const NEAR = 9;

function scatterPlot(layer, { visible, describe, select }) {
  const canvas = element("canvas", { role: "img" });
  const box = element("i", { hidden: "" });
  const at = (value) => MARGIN + ((1 - 2 * MARGIN) * value) / data.grid;
  const [xs, ys] = [layer.x.map(at), layer.y.map((value) => 1 - at(value))];
  const pointer = ({ offsetX, offsetY }) => [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight];

  function nearest([x, y]) {
    let [found, least] = [[], NEAR / canvas.clientWidth];
    for (const pair of visible()) {
      const distance = Math.hypot(xs[pair] - x, ys[pair] - y);
      if (distance < least) [found, least] = [[pair], distance];
    }
    return found;
  }
  function point(event) {
    const [pair] = nearest(pointer(event));
    if (pair === undefined) delete canvas.dataset.tip;
    else canvas.dataset.tip = describe(pair);
  }

  let start = null;
  const corners = (end) => [Math.min, Math.max].flatMap((pick) => [0, 1].map((axis) => pick(start[axis], end[axis])));
  canvas.onpointerdown = (event) => {
    start = pointer(event);
    canvas.setPointerCapture(event.pointerId);
    point(event);
  };
  canvas.onpointermove = (event) => {
    if (!start) return point(event);
    delete canvas.dataset.tip;
    const [left, top, right, bottom] = corners(pointer(event)).map((value) => 100 * Math.min(1, Math.max(0, value)));
    box.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    box.hidden = false;
  };
  canvas.onpointercancel = () => ([start, box.hidden] = [null, true]);
  canvas.onpointerup = (event) => {
    if (!start) return;
    const [left, top, right, bottom] = corners(pointer(event));
    const dragged = Math.max(right - left, bottom - top) * canvas.clientWidth > 4;
    const inside = (pair) => xs[pair] >= left && xs[pair] <= right && ys[pair] >= top && ys[pair] <= bottom;
    select(dragged ? visible().filter(inside) : nearest(start));
    canvas.onpointercancel();
  };

  // Each coat is [pairs, a pair's colour, how many times the usual size], and covers those before it.
  function draw(coats) {
    const size = (canvas.width = canvas.height = Math.round(canvas.clientWidth * Math.max(2, devicePixelRatio)));
    const context = canvas.getContext("2d");
    const radius = size * Math.min(0.014, Math.max(0.005, 0.26 / Math.sqrt(xs.length)));
    for (const [pairs, colour, scale] of coats) {
      for (const pair of pairs) {
        context.fillStyle = colour(pair);
        context.beginPath();
        context.arc(xs[pair] * size, ys[pair] * size, radius * scale, 0, 2 * Math.PI);
        context.fill();
      }
    }
  }
  return { node: element("div", { class: "plot" }, canvas, box), canvas, draw };
}
