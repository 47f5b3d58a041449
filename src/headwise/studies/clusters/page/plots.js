// A scatter plot of one layer's codes, on which pairs can be pointed at and selected.
const MARGIN = 0.04;
const NEAR = 9;
const SHAPES = {
  "●": (pen, x, y, radius) => pen.arc(x, y, radius, 0, 2 * Math.PI),
  "■": (pen, x, y, radius) => pen.rect(x - radius, y - radius, 2 * radius, 2 * radius),
  "▲": (pen, x, y, radius) => [[0, -1.4], [1.3, 1], [-1.3, 1]].forEach(([across, down]) => pen.lineTo(x + across * radius, y + down * radius)),
};

function scatterPlot(layer, { visible, describe, selectBox, selectPair }) {
  const canvas = element("canvas", { role: "img" });
  const box = element("i", { hidden: "" });
  const at = (value) => MARGIN + ((1 - 2 * MARGIN) * value) / data.grid;
  const [xs, ys] = [layer.x.map(at), layer.y.map((value) => 1 - at(value))];
  const pointer = ({ offsetX, offsetY }) => [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight];

  function nearest([x, y]) {
    let [closest, least] = [[], NEAR / canvas.clientWidth];
    for (const pair of visible()) {
      const distance = Math.hypot(xs[pair] - x, ys[pair] - y);
      if (distance < least) [closest, least] = [[pair], distance];
    }
    return closest;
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
    if (dragged) selectBox([left, top, right, bottom]);
    else selectPair(...nearest(start));
    canvas.onpointercancel();
  };

  // Each coat is [pairs, a pair's colour, how many times the usual size, a pair's shape], and covers those before it.
  function draw(coats) {
    const size = (canvas.width = canvas.height = Math.round(canvas.clientWidth * Math.max(2, devicePixelRatio)));
    const context = canvas.getContext("2d");
    const radius = size * Math.min(0.014, Math.max(0.005, 0.26 / Math.sqrt(xs.length)));
    for (const [pairs, colour, scale, shapeOf] of coats) {
      for (const pair of pairs) {
        context.fillStyle = colour(pair);
        context.beginPath();
        SHAPES[shapeOf?.(pair) ?? "●"](context, xs[pair] * size, ys[pair] * size, radius * scale);
        context.fill();
      }
    }
  }
  const isInside = (pair, [left, top, right, bottom]) => xs[pair] >= left && xs[pair] <= right && ys[pair] >= top && ys[pair] <= bottom;
  return { node: element("div", { class: "plot" }, canvas, box), canvas, draw, isInside };
}
