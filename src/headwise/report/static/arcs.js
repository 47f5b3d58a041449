// A sentence with its gold arc above and a wrong prediction below. The browser lays out the words and
// the arcs follow them, so right-to-left and CJK text need nothing of their own.

function example(sentence, dependent, governor, predicted, remark) {
  const [id, words] = data.sentences[sentence];
  const hit = predicted === governor;
  const arcs = hit ? [[governor, "right"]] : [[governor, "gold"], [predicted, "wrong"]].filter(([to]) => to);
  const roles = new Map([...arcs, [dependent, "dependent"]]);
  const spans = words.map((word, index) => element("bdi", { class: roles.get(index + 1) ?? "" }, word));
  const drawing = shape("svg", { "aria-hidden": true });
  const line = element("div", { class: arcs.length > 1 ? "words under" : "words" }, drawing, ...spans);
  const frame = element("div", { class: "sentence", dir: directionOf(words) }, line);

  redraws.set(line, () => {
    drawing.replaceChildren(...arcs.map(([to, kind]) => arrow(spans[dependent - 1], spans[to - 1], kind)));
    const edges = [...roles.keys()].map((position) => spans[position - 1].getBoundingClientRect());
    const middle = (Math.min(...edges.map((box) => box.left)) + Math.max(...edges.map((box) => box.right))) / 2;
    frame.scrollLeft += middle - frame.getBoundingClientRect().left - frame.clientWidth / 2;
  });
  lineWatcher.observe(line);

  const verdict = element("b", { class: hit ? "right" : "wrong" }, hit ? "✓ hit" : predicted ? "✗ miss" : "✗ no prediction");
  const caption = element("p", {}, verdict, remark ? `${remark} · ` : "", element("bdi", {}, id));
  return element("div", { class: `example ${hit ? "hit" : "miss"}` }, caption, frame);
}

function arrow(from, to, kind) {
  const [start, end] = [from, to].map((word) => word.offsetLeft + word.offsetWidth / 2);
  const way = kind === "wrong" ? 1 : -1;
  const base = from.offsetTop + (way > 0 ? from.offsetHeight + 1 : -1);
  const bend = base + way * Math.min(42, 24 + Math.abs(end - start) / 12);
  return shape(
    "g",
    { class: kind },
    shape("path", { class: "curve", d: `M${start},${base} C${start},${bend} ${end},${bend} ${end},${base + 5 * way}` }),
    shape("path", { d: `M${end},${base} l-3,${6 * way} h6 z`, fill: "currentColor" }),
  );
}
