// Any two runs of heads against each other, a point for each relation that both have.
let metric = "accuracy";

function pearson(points) {
  const [x, y] = [0, 1].map((axis) => {
    const mean = points.reduce((sum, point) => sum + point[axis], 0) / points.length;
    return points.map((point) => point[axis] - mean);
  });
  const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);
  return (100 * dot(x, y)) / Math.sqrt(dot(x, x) * dot(y, y));
}

function drawTwoRuns() {
  showChoice("metric", metric);
  const column = metric === "accuracy" ? 1 : 2;
  const [across, up] = ["across", "up"].map((id) => new Map(data.runs[byId(id).value][1].map((row) => [row[0], row[column]])));
  const points = [...across].filter(([name]) => up.has(name)).map(([name, value]) => [value, up.get(name), name]);
  const values = points.flatMap((point) => point.slice(0, 2));
  const low = 20 * Math.floor(Math.min(0, ...values) / 20);
  const high = metric === "accuracy" ? 100 : 20 * Math.ceil(Math.max(1, ...values) / 20);
  const x = (value) => 34 + (370 * (value - low)) / (high - low);
  const y = (value) => 440 - x(value);
  const parts = [shape("path", { d: `M${x(low)},${y(low)} L${x(high)},${y(high)}`, class: "diagonal" })];
  for (let tick = low; tick <= high; tick += 20) {
    parts.push(
      shape("path", { d: `M${x(tick)},${y(low)} V${y(high)} M${x(low)},${y(tick)} H${x(high)}`, class: "grid" }),
      shape("text", { x: x(tick), y: y(low) + 16, "text-anchor": "middle" }, tick),
      shape("text", { x: x(low) - 6, y: y(tick) + 4, "text-anchor": "end" }, tick),
    );
  }
  const taken = [];
  for (const [one, other, name] of points) {
    parts.push(shape("circle", { cx: x(one), cy: y(other), r: 4.5, "data-tip": `${name}: ${one.toFixed(1)} and ${other.toFixed(1)}` }));
    // A name that would cover another is left to the tooltip.
    const box = [x(one) + 7, y(other) + 4, 6 * name.length];
    if (taken.some(([left, base, width]) => Math.abs(base - box[1]) < 11 && left < box[0] + box[2] && box[0] < left + width)) continue;
    taken.push(box);
    parts.push(shape("text", { x: box[0], y: box[1] }, name));
  }
  byId("two-runs").replaceChildren(...parts);
  const r = pearson(points);
  byId("agreement").textContent =
    points.length < 4 || Number.isNaN(r) ? "Too few relations for a correlation." : `Pearson ${r.toFixed(0)}, over ${points.length} relations.`;
}

["across", "up"].forEach((id, side) => {
  byId(id).append(...data.runs.map(([name], index) => element("option", { value: index }, name)));
  byId(id).value = data.pair[side];
  byId(id).onchange = drawTwoRuns;
});
onChoice("metric", (chosen) => {
  metric = chosen;
  drawTwoRuns();
});
drawTwoRuns();
