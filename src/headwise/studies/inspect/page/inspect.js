// The chosen head's arcs and map for each wording, and the overview. Heads are numbered through the layers from 0.
const state = { head: data.head, signal: data.signal, unit: "words", special: false, wording: 0 };
const LEAST_SHARE = 0.02;
const MOST_NAMED = 48;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

const labelsOf = (head) =>
  data.labels
    .filter(([signal, layer, number]) => signal === state.signal && `${layer}-${number}` === headName(head))
    .map(([, , , direction, relation, accuracy]) => ({ name: direction === "to_governor" ? relation : `←${relation}`, accuracy }));

function arcsView(units, { cells, size }) {
  let chosen = -1;
  const drawing = shape("svg", { "aria-hidden": true });
  const buttons = units.map(({ text, sentence }) => element("button", { type: "button", class: `of-${sentence}` }, element("bdi", {}, text)));
  const line = element("div", { class: "tokens" }, drawing, ...buttons);
  const others = (row) => units.map((_, column) => [row, column, column === row ? 0 : cells[row * size + column]]);
  const strongest = units.map((_, row) => others(row).reduce((best, arc) => (arc[2] > best[2] ? arc : best))).filter((arc) => arc[2] > 0);

  function draw() {
    const middles = buttons.map((button) => button.offsetLeft + button.offsetWidth / 2);
    const base = buttons[0].offsetTop;
    const arcs = chosen < 0 ? strongest : others(chosen).filter((arc) => arc[2] >= LEAST_SHARE);
    drawing.replaceChildren(
      ...arcs.map(([from, to, share]) => {
        const [start, end] = [middles[from] + 5 * Math.sign(middles[to] - middles[from]), middles[to]];
        const top = base - Math.min(1.25 * base, 14 + 5.5 * Math.sqrt(Math.abs(end - start)));
        return shape(
          "g",
          { opacity: 0.3 + 0.7 * Math.sqrt(share), "data-arc": `${from} ${to}`, "data-tip": `${units[from].text} → ${units[to].text}: ${percent(share)}` },
          shape("path", { d: `M${start},${base} C${start},${top} ${end},${top} ${end},${base - 7}`, fill: "none", "stroke-width": 0.7 + 3.3 * share }),
          shape("path", { d: `M${end},${base} l-4,-8 h8 z`, stroke: "none" }),
        );
      }),
    );
    buttons.forEach((button, at) => {
      button.setAttribute("aria-pressed", at === chosen);
      button.style.background = chosen < 0 ? "" : `rgb(86 180 233 / ${cells[chosen * size + at]})`;
      if (chosen < 0) delete button.dataset.tip;
      else button.dataset.tip = `${units[chosen].text} → ${units[at].text}: ${percent(cells[chosen * size + at])}`;
    });
  }
  buttons.forEach((button, at) => (button.onclick = () => draw((chosen = chosen === at ? -1 : at))));
  redraws.set(line, draw);
  lineWatcher.observe(line);
  return element("div", { class: "sentence", dir: directionOf(units.map(({ text }) => text)) }, line);
}

function heatMap(units, map) {
  const canvas = element("canvas", { role: "img", "aria-label": "Heat map", "data-tip": "" });
  paint(canvas, map, 1024, false);
  canvas.onpointermove = canvas.onpointerdown = ({ offsetX, offsetY }) => {
    const [row, column] = [along(offsetY, canvas.clientHeight, map.size), along(offsetX, canvas.clientWidth, map.size)];
    canvas.dataset.tip = `${units[row].text} → ${units[column].text}: ${percent(map.cells[row * map.size + column])}`;
  };
  if (map.size > MOST_NAMED) return element("div", { class: "heat" }, canvas);
  const names = (kind) => element("div", { class: kind }, ...units.map(({ text }) => element("bdi", {}, text)));
  const style = `--side: ${map.size * Math.max(14, Math.min(24, Math.floor(380 / map.size)))}px`;
  return element("div", { class: "scroll" }, element("div", { class: "heat named", style }, names("rows"), canvas, names("columns")));
}

function drawHead() {
  byId("layer").selectedIndex = Math.floor(state.head / data.heads);
  byId("head").value = (state.head % data.heads) + 1;
  const found = labelsOf(state.head).map(({ name, accuracy }) => `${name} (${accuracy.toFixed(0)}%)`);
  byId("head-title").textContent = `Head ${headName(state.head)}${found.length ? ` finds ${found.join(", ")}` : ""}`;
  byId("wordings").replaceChildren(
    ...data.wordings.map((wording) => {
      const shown = unitsOf(wording, state);
      const map = mapOf(wording, shown, state.head, state.signal);
      const key = element("p", { class: "ramp" }, "0%", element("i", { style: `background: linear-gradient(90deg, ${data.ramp})` }), "100% of the row");
      const part = element("div", {}, arcsView(shown.units, map), heatMap(shown.units, map), key);
      if (wording.keys) {
        const text = `For a text this long, the page has each piece's ${wording.kept} strongest values: ${percent(map.held)} of this head's. The rest counts as 0, so a word's share may be higher than shown. The saved arrays are complete.`;
        part.append(element("p", { class: "how held" }, text));
      }
      return part;
    }),
  );
  [...byId("overview").children].forEach((button, head) => button.setAttribute("aria-pressed", head === state.head));
}

let painting;
function drawOverview() {
  showChoice("wording", String(state.wording + 1));
  const wording = data.wordings[state.wording];
  const shown = unitsOf(wording, state);
  const buttons = Array.from({ length: data.layers.length * data.heads }, (_, head) => {
    const names = labelsOf(head).map(({ name }) => name).join(" ");
    const tip = `Head ${headName(head)}${names && `: ${names}`}`;
    const parts = [element("canvas", { width: 1, height: 1 }), element("small", {}, headName(head)), element("b", {}, names)];
    const button = element("button", { type: "button", "data-head": headName(head), "data-tip": tip, "aria-label": tip }, ...parts);
    button.onclick = () => {
      state.head = head;
      drawHead();
      scrollToSection("one");
    };
    return button;
  });
  byId("overview").style.gridTemplateColumns = `repeat(${data.heads}, minmax(46px, 110px))`;
  byId("overview").replaceChildren(...buttons);
  // A few heads at a time, so that the page answers while a long text's maps are painted.
  clearTimeout(painting);
  (function paintFrom(head) {
    for (const until = performance.now() + 20; head < buttons.length && performance.now() < until; head++) {
      paint(buttons[head].firstChild, mapOf(wording, shown, head, state.signal), 96, true);
    }
    byId("overview").setAttribute("aria-busy", head < buttons.length);
    if (head < buttons.length) painting = setTimeout(paintFrom, 0, head);
  })(0);
}

function change(changes) {
  Object.assign(state, changes);
  showChoice("signal", state.signal);
  showChoice("unit", state.unit);
  drawOverview();
  drawHead();
}

for (const [id, numbers] of [["layer", data.layers], ["head", Array.from({ length: data.heads }, (_, at) => at + 1)]]) {
  byId(id).append(...numbers.map((number) => element("option", {}, number)));
  byId(id).onchange = () => {
    state.head = byId("layer").selectedIndex * data.heads + (byId("head").value - 1);
    drawHead();
  };
}
onChoice("signal", (signal) => change({ signal }));
onChoice("unit", (unit) => change({ unit }));
onChoice("wording", (number) => change({ wording: number - 1 }));
byId("special").onchange = ({ target }) => change({ special: target.checked });
change({ special: byId("special").checked });
