// The state that the map of effects, the sliders, the scatter plots and the box plots share.
const [FAINT, NOISE, UNKNOWN] = ["#e6eaef", "#b4bcc6", "#d9b8a0"];
const SLIDER_STEPS = 100;
const features = Object.keys(data.features);
const everyPair = data.pairs.map((_, pair) => pair);
const extents = Object.fromEntries(
  features.map((name) => [name, [Math.min, Math.max].map((pick) => pick(...data.features[name].filter((value) => value !== null)))]),
);
const state = { algorithm: data.algorithm, colour: "cluster", layer: 0, visible: everyPair, selected: new Set() };

const clusterOf = (layer, pair) => data.layers[layer][state.algorithm].charCodeAt(pair) - "a".charCodeAt(0);
const clustersIn = (layer) => Array.from({ length: Math.max(...everyPair.map((pair) => clusterOf(layer, pair))) }, (_, index) => index + 1);
const clusterColour = (cluster) => (cluster ? data.colours[(cluster - 1) % data.colours.length] : NOISE);
const facts = (pair) => features.map((name) => `${name} ${data.features[name][pair] === null ? "unknown" : brief(data.features[name][pair])}`).join(" · ");

function rampColour(share, ramp = data.ramp) {
  const at = Math.min(share * (ramp.length - 1), ramp.length - 1.0001);
  const channel = (index, start) => parseInt(ramp[index].slice(start, start + 2), 16);
  return `rgb(${[1, 3, 5].map((start) => Math.round((1 - (at % 1)) * channel(Math.floor(at), start) + (at % 1) * channel(Math.floor(at) + 1, start)))})`;
}
// The ramp's palest end would vanish as a dot. Colours follow ranks, as the tests do.
const dotRamp = ["#d8d356", ...data.ramp.slice(2)];
const featureColours = Object.fromEntries(
  features.map((name) => {
    const sorted = data.features[name].filter((value) => value !== null).sort((a, b) => a - b);
    const rank = new Map(sorted.map((value, index) => [value, index / Math.max(1, sorted.length - 1)]));
    return [name, { median: quantile(sorted, 0.5), of: data.features[name].map((value) => (value === null ? UNKNOWN : rampColour(rank.get(value), dotRamp))) }];
  }),
);

const plots = data.layers.map((layer, index) => {
  const plot = scatterPlot(layer, {
    visible: () => state.visible,
    describe: (pair) => `${data.pairs[pair][1]}\n${data.pairs[pair][2]}\n${facts(pair)} · ${clusterOf(index, pair) ? `cluster ${clusterOf(index, pair)}` : "noise"}`,
    select: (pairs) => update({ selected: new Set(pairs), layer: index }),
  });
  plot.canvas.setAttribute("aria-label", `The codes of layer ${data.layerNumbers[index]}`);
  plot.title = element("button", { type: "button" }, `Layer ${data.layerNumbers[index]}`);
  plot.title.onclick = () => update({ layer: index });
  byId("plots").append(element("div", {}, plot.title, plot.node));
  return plot;
});

const sliders = features.map((name) => {
  const [least, most] = extents[name];
  const steps = name === "length" ? most - least : SLIDER_STEPS;
  const ends = ["Lowest", "Highest"].map((end, index) =>
    element("input", { type: "range", min: 0, max: steps, value: index * steps, "aria-label": `${end} ${name}` }),
  );
  const output = element("b");
  byId("sliders").append(element("span", { class: "range" }, element("span", {}, `${name} `, output), ...ends));
  ends.forEach((input, index) => {
    input.oninput = () => {
      if (ends[0].valueAsNumber > ends[1].valueAsNumber) ends[1 - index].value = input.value;
      filter();
    };
  });
  return {
    reset: () => ends.forEach((input) => (input.value = input.defaultValue)),
    // A pair without this feature passes only while the range is whole.
    test() {
      const [low, high] = ends.map((input) => least + ((most - least) * input.valueAsNumber) / (steps || 1));
      const [whole, slack] = [ends.every((input) => input.value === input.defaultValue), 1e-9 * (most - least)];
      output.textContent = `${brief(low)} to ${brief(high)}`;
      return (pair) => whole || (data.features[name][pair] !== null && data.features[name][pair] >= low - slack && data.features[name][pair] <= high + slack);
    },
  };
});

function filter() {
  const tests = sliders.map((slider) => slider.test());
  update({ visible: everyPair.filter((pair) => tests.every((test) => test(pair))) });
}

function drawEffects() {
  const cell = (row, layer) => {
    const found = data.effects.find((effect) => effect[0] === state.algorithm && effect[1] === row && effect[2] === data.layerNumbers[layer]);
    if (!found) return element("td", { "data-tip": "Nothing to compare" }, "–");
    const [, , , effect, logP, clear] = found;
    const tip = `Layer ${data.layerNumbers[layer]}, ${row}: ε² ${effect.toFixed(3)}, corrected log₁₀ p ${logP.toFixed(1)}`;
    const button = element("button", { type: "button", "data-tip": tip }, clear ? effect.toFixed(2) : `(${effect.toFixed(2)})`);
    Object.assign(button.style, { background: rampColour(effect), color: effect > 0.5 ? "#fff" : "" });
    button.onclick = () => update({ layer, colour: row.split(" ")[0] });
    return element("td", {}, button);
  };
  const line = (name, cells) => element("tr", {}, element("th", { scope: "row" }, name), ...cells);
  byId("effect-map").replaceChildren(
    element("thead", {}, line("Layer", data.layers.map((_, layer) => element("th", { scope: "col" }, String(data.layerNumbers[layer]))))),
    element("tbody", {}, ...data.rows.map((row) => line(row, data.layers.map((_, layer) => cell(row, layer))))),
  );
}

function drawLegend() {
  const swatch = (name, colour) => element("span", {}, element("b", { style: `color:${colour}` }, "●"), ` ${name}`);
  if (state.colour === "cluster") {
    const clusters = data.layers.map((_, layer) => clustersIn(layer)).sort((a, b) => b.length - a.length)[0];
    const noise = state.algorithm === "dbscan" ? [swatch("noise", NOISE)] : [];
    return byId("legend").replaceChildren(...clusters.map((cluster) => swatch(cluster, clusterColour(cluster))), ...noise);
  }
  const [least, most] = extents[state.colour].map(brief);
  const unknown = data.features[state.colour].includes(null) ? [swatch("unknown", UNKNOWN)] : [];
  const bar = element("i", { style: `background:linear-gradient(90deg,${dotRamp})` });
  byId("legend").replaceChildren(least, bar, `${most}, by rank (median ${brief(featureColours[state.colour].median)})`, ...unknown);
}

function drawPlots(chosen) {
  plots.forEach((plot, layer) => {
    const colour = state.colour === "cluster" ? (pair) => clusterColour(clusterOf(layer, pair)) : (pair) => featureColours[state.colour].of[pair];
    const size = state.selected.size && chosen.length < 20 ? 2.6 : 1;
    plot.draw([[chosen.length < everyPair.length ? everyPair : [], () => FAINT, 1], [chosen, colour, size]]);
    plot.title.setAttribute("aria-pressed", layer === state.layer);
  });
}

function drawBoxes() {
  const groups = (name) =>
    clustersIn(state.layer).map((cluster) => ({
      name: String(cluster),
      colour: clusterColour(cluster),
      values: state.visible.filter((pair) => clusterOf(state.layer, pair) === cluster).map((pair) => data.features[name][pair]).filter((value) => value !== null),
    }));
  byId("boxes").replaceChildren(...features.map((name) => boxPlot(name, extents[name], groups(name))));
}

function update(changes) {
  Object.assign(state, changes);
  const chosen = state.selected.size ? state.visible.filter((pair) => state.selected.has(pair)) : state.visible;
  const sampled = everyPair.length < data.allPairs ? `, a sample of all ${thousands(data.allPairs)}` : "";
  const selected = state.selected.size ? `; ${thousands(chosen.length)} of them selected` : "";
  byId("pair-count").textContent = `${thousands(state.visible.length)} of ${thousands(everyPair.length)} pairs in range${sampled}${selected}.`;
  byId("list-title").textContent = state.selected.size ? "The selected pairs" : "The pairs in range";
  const sentence = (text) => element("div", { dir: "auto" }, text);
  const item = (pair) =>
    element("div", { class: "example texts" }, element("p", {}, `pair ${data.pairs[pair][0]} · ${facts(pair)}`), ...data.pairs[pair].slice(1).map(sentence));
  listSome(byId("pair-list"), chosen, item, 4);
  [byId("layer").value, byId("algorithm").value] = [state.layer, state.algorithm];
  showChoice("colour", state.colour);
  drawLegend();
  drawPlots(chosen);
  drawBoxes();
}

onChoice("colour", (colour) => update({ colour }));
byId("layer").oninput = ({ target }) => update({ layer: Number(target.value) });
byId("algorithm").oninput = ({ target }) => {
  update({ algorithm: target.value });
  drawEffects();
};
byId("reset").onclick = () => {
  sliders.forEach((slider) => slider.reset());
  state.selected = new Set();
  filter();
};
// A frame in a notebook may have no width until it is shown.
let plotsWidth = byId("plots").clientWidth;
new ResizeObserver(() => plotsWidth !== (plotsWidth = byId("plots").clientWidth) && update({})).observe(byId("plots"));
drawEffects();
filter();
