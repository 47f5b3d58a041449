// Ambiguous edges: the gold label against its strongest rival, layer by layer.
const redrawn = [];

function edgeCard({ sentence, parts, labels, scores }) {
  const [width, height, n] = [300, 76, scores[0].length];
  const step = width / n;
  const chart = shape("svg", { viewBox: `-22 -6 ${width + 24} ${height + 22}`, role: "img", "aria-label": `${labels.join(" against ")} by layer` });
  const cursor = shape("rect", { class: "cursor", y: 0, width: step, height });
  chart.append(cursor, shape("path", { class: "half", d: `M0,${height / 2}H${width}` }));
  chart.append(shape("text", { x: -12, y: 4 }, "1"), shape("text", { x: -12, y: height / 2 + 3 }, "0.5"), shape("text", { x: -12, y: height + 2 }, "0"));
  for (let layer = 0; layer < n; layer++) {
    const tip = `Layers 0 to ${layer}: ${labels.map((label, i) => `${label} ${scores[i][layer].toFixed(2)}`).join(", ")}`;
    const bars = ["gold", "wrong"].map((kind, i) => {
      const tall = Math.max(0.5, scores[i][layer] * height);
      return shape("rect", { class: kind, x: (layer + 0.1 + 0.4 * i) * step, width: 0.4 * step, y: height - tall, height: tall });
    });
    const number = shape("text", { x: (layer + 0.5) * step, y: height + 12 }, layer % Math.ceil(n / 13) ? "" : layer);
    chart.append(shape("g", { "data-tip": tip }, ...bars, number));
  }
  const verdict = element("b");
  const showLayer = () => {
    const layer = Number(byId("layer").value);
    const leader = scores[0][layer] >= scores[1][layer] ? 0 : 1;
    cursor.setAttribute("x", layer * step);
    verdict.className = leader ? "wrong" : "gold";
    verdict.textContent = `${leader ? "✗" : "✓"} ${labels[leader]}`;
  };
  redrawn.push(showLayer);
  showLayer();
  const text = parts.map(([words, spans]) => (spans ? element("mark", { class: spans }, words) : words));
  const key = ["gold ", element("b", { class: "gold" }, labels[0]), ", rival ", element("b", { class: "wrong" }, labels[1])];
  return element(
    "div",
    { class: "edge" },
    element("div", {}, element("p", { dir: "auto" }, ...text), element("p", { class: "how" }, ...key, " · ", element("bdi", {}, sentence)), element("p", { class: "verdict" }, "Leads here: ", verdict)),
    chart,
  );
}

function drawEdges() {
  const { ambiguous, targets, edges } = data.tasks[byId("task").value];
  const wanted = byId("edge-word").value.trim().toLowerCase();
  const found = edges.filter(({ parts, labels }) => [parts.map(([words]) => words).join(""), ...labels].some((text) => text.toLowerCase().includes(wanted)));
  byId("edge-count").textContent =
    `${thousands(ambiguous)} of ${thousands(targets)} test targets are ambiguous. ` +
    `The page holds the ${edges.length} whose lead changes most${wanted && `, of which ${found.length} match`}.`;
  redrawn.length = 0;
  listSome(byId("edges"), found, edgeCard, 5);
}

byId("task").append(...data.tasks.map(({ name }, index) => element("option", { value: index }, name)));
byId("task").oninput = byId("edge-word").oninput = drawEdges;
byId("layer").oninput = () => {
  byId("layer-number").textContent = byId("layer").value;
  for (const showLayer of redrawn) showLayer();
};
drawEdges();
