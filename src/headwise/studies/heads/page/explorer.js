// The knowledge maps, and the chosen head's sentences. Heads are numbered through the layers from 0.
const layerCount = data.layers.length;
const headCount = layerCount * data.heads;
const state = { view: data.view, relation: 0, head: data.relations[0].best[data.view], outcome: "both" };

for (const relation of data.relations) {
  relation.tenths = unpack(relation.tenths);
  relation.predictions = unpack(relation.predictions);
}

const accuracy = (relation, head) => relation.tenths[state.view * headCount + head] / 10;
const headTip = (relation, head) => `Head ${headName(head)}: ${accuracy(relation, head).toFixed(1)}% of ${relation.name}`;

const colour = (percent) => `rgb(${rampAt(percent / 100)})`;

function smallMap(relation, index) {
  const [width, height] = [data.heads, layerCount].map((n) => Math.ceil(280 / n));
  const canvas = element("canvas", { width: width * data.heads, height: height * layerCount, "data-tip": "" });
  const pen = canvas.getContext("2d");
  const cell = (head) => [(head % data.heads) * width, Math.floor(head / data.heads) * height, width, height];
  for (let head = 0; head < headCount; head++) {
    pen.fillStyle = colour(accuracy(relation, head));
    pen.fillRect(...cell(head));
  }
  const best = relation.best[state.view];
  Object.assign(pen, { strokeStyle: "#e66100", lineWidth: 4 });
  pen.strokeRect(...cell(best));

  const headAt = ({ offsetX, offsetY }) =>
    along(offsetY, canvas.clientHeight, layerCount) * data.heads + along(offsetX, canvas.clientWidth, data.heads);
  canvas.onpointermove = canvas.onpointerdown = (event) => (canvas.dataset.tip = headTip(relation, headAt(event)));
  canvas.onclick = (event) => explore(index, headAt(event));
  const score = element("small", {}, `${headName(best)} · ${accuracy(relation, best).toFixed(0)}%`);
  const strip = element("i", { style: `background: ${colour(relation.baseline)}`, "data-tip": `Baseline: ${relation.baseline.toFixed(1)}%` });
  return element("div", {}, element("p", {}, element("b", { title: relation.gloss }, relation.name), score), canvas, strip);
}

function drawView() {
  const [signal, direction] = data.views[state.view];
  showChoice("signal", signal);
  showChoice("direction", direction);
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = Number(part.dataset.view) !== state.view;
  byId("gallery").replaceChildren(...data.relations.map(smallMap));
  drawRelation();
}

function drawRelation() {
  const relation = data.relations[state.relation];
  const number = (n, of, name = n) => element("span", {}, n % Math.ceil(of / 16) ? "" : name);
  const cells = [element("span"), ...Array.from({ length: data.heads }, (_, head) => number(head + 1, data.heads))];
  for (let head = 0; head < headCount; head++) {
    if (head % data.heads === 0) cells.push(number(head / data.heads + 1, layerCount, data.layers[head / data.heads]));
    const tip = headTip(relation, head);
    const style = `background: ${colour(accuracy(relation, head))}`;
    const button = element("button", { type: "button", style, "aria-label": tip, "data-tip": tip, "data-head": headName(head) });
    button.onclick = () => drawHead(head);
    cells.push(button);
  }
  byId("relation").value = state.relation;
  byId("grid").style.gridTemplate = `14px repeat(${layerCount}, ${Math.max(9, Math.min(26, 400 / layerCount))}px) / 18px repeat(${data.heads}, minmax(0, 1fr))`;
  byId("grid").replaceChildren(...cells);
  drawHead(state.head);
}

function drawHead(head) {
  state.head = head;
  const relation = data.relations[state.relation];
  byId("grid").querySelectorAll("button").forEach((button, index) => {
    button.setAttribute("aria-pressed", index === head);
    button.tabIndex = index === head ? 0 : -1;
  });
  showChoice("outcome", state.outcome);
  byId("head-title").textContent = `Head ${headName(head)} on ${relation.name}${relation.gloss && ` (${relation.gloss})`}`;
  byId("head-summary").textContent =
    `It finds ${accuracy(relation, head).toFixed(1)}% of ${thousands(relation.count)} arcs` +
    `${head === relation.best[state.view] ? ", and no head finds more" : ""}. ` +
    `Always guessing offset ${relation.offset > 0 ? "+" : "−"}${Math.abs(relation.offset)} finds ${relation.baseline.toFixed(1)}%.`;

  const predicted = (arc) => relation.predictions[(arc * data.views.length + state.view) * headCount + head];
  const arcs = relation.arcs.map((arc, index) => [...arc, predicted(index)]);
  const [hits, misses] = [true, false].map((hit) => arcs.filter((arc) => (arc[2] === arc[3]) === hit));
  const both = arcs.flatMap((_, index) => [hits[index], misses[index]]).filter(Boolean);
  const chosen = { hits, misses, both }[state.outcome];
  listSome(byId("sentences"), chosen, (arc) => example(...arc), 4);
  if (!chosen.length) byId("sentences").prepend(element("p", {}, `There are none among the ${arcs.length} sampled arcs.`));
}

function chooseRelation(relation, head = data.relations[relation].best[state.view]) {
  Object.assign(state, { relation, head });
  drawRelation();
}
function explore(relation, head) {
  chooseRelation(relation, head);
  scrollToSection("explore");
}

["signal", "direction"].forEach((name, part) =>
  onChoice(name, (value) => {
    const wanted = data.views[state.view].map((now, index) => (index === part ? value : now));
    state.view = data.views.findIndex((view) => String(view) === String(wanted));
    drawView();
  }),
);
onChoice("outcome", (outcome) => {
  state.outcome = outcome;
  drawHead(state.head);
});
for (const button of document.querySelectorAll("[data-relation]")) button.onclick = () => explore(Number(button.dataset.relation));
byId("relation").append(...data.relations.map(({ name }, index) => element("option", { value: index }, name)));
byId("relation").onchange = ({ target }) => chooseRelation(Number(target.value));
byId("grid").onkeydown = (event) => {
  const head = state.head + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -data.heads, ArrowDown: data.heads }[event.key];
  if (!(head >= 0 && head < headCount)) return;
  event.preventDefault();
  drawHead(head);
  byId("grid").querySelectorAll("button")[head].focus();
};
drawView();
