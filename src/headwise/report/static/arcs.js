// A sentence with its gold arc above and a wrong prediction below. The browser lays out the words and
// the arcs follow them, so right-to-left and CJK text need nothing of their own.
const MOST_CONTEXT = 12;

function example(sentence, dependent, governor, predicted, remark) {
  const [id, words] = data.sentences[sentence];
  const hit = predicted === governor;
  const arcs = hit ? [[governor, "right"]] : [[governor, "gold"], [predicted, "wrong"]].filter(([to]) => to);
  const roles = new Map([...arcs, [dependent, "dependent"]]);
  const wordNodes = () => words.map((word, index) => element("bdi", { class: roles.get(index + 1) ?? "" }, word));
  const [spans, dir] = [wordNodes(), directionOf(words)];
  const drawing = shape("svg", { "aria-hidden": true });
  const line = element("div", { class: arcs.length > 1 ? "words under" : "words" }, drawing, ...spans);
  const whole = element("div", { class: "whole", dir, hidden: "" }, ...wordNodes().flatMap((word) => [word, " "]));

  // Keeps so many words on each side of the arcs' ends, with an ellipsis for each stretch between.
  function keep(context) {
    const isKept = (index) => [...roles.keys()].some((position) => Math.abs(position - 1 - index) <= context);
    const gap = (index) => (index === 0 || isKept(index - 1) ? element("span", { class: "gap" }, "…") : []);
    line.replaceChildren(drawing, ...spans.flatMap((span, index) => (isKept(index) ? span : gap(index))));
  }
  function fit(width) {
    line.style.removeProperty("--widest");
    keep(Infinity);
    whole.hidden = line.offsetWidth <= width;
    for (let context = MOST_CONTEXT; context >= 0 && line.offsetWidth > width; context--) keep(context);
    if (line.offsetWidth > width) line.style.setProperty("--widest", `${(width - 100) / roles.size}px`);
    drawing.replaceChildren(...arcs.map(([to, kind]) => arrow(spans[dependent - 1], spans[to - 1], kind)));
  }

  const verdict = element("b", { class: hit ? "right" : "wrong" }, hit ? "✓ hit" : predicted ? "✗ miss" : "✗ no prediction");
  const caption = element("p", {}, verdict, remark ? `${remark} · ` : "", element("bdi", {}, id));
  return element("div", { class: `example ${hit ? "hit" : "miss"}` }, caption, ruler(fit), element("div", { class: "arcs", dir }, line), whole);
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
