// A small map for every head. A model with many heads gets one cell for each, and the small maps of one layer.
const overviewWording = () => (state.wording ?? 1) - 1;
const chosenLayer = () => Math.floor(chosenHead() / data.heads);
let painting, paintedView, markInGrid;

function drawSmallMaps() {
  const [first, count] = data.focus ? [chosenLayer() * data.heads, data.heads] : [0, headCount];
  const view = String([first, state.signal, state.unit, state.special, state.wording]);
  if (view === paintedView) return;
  paintedView = view;
  const wording = data.wordings[overviewWording()];
  const shown = shownUnits(wording);
  const heads = Array.from({ length: count }, (_, at) => first + at).filter((head) => hasHead(wording, head));
  const buttons = heads.map((head) => {
    const names = labelsOf(head).map(({ name }) => name).join(" ");
    const tip = `Head ${headName(head)}${names && `: ${names}`}`;
    const parts = [element("canvas", { width: 1, height: 1 }), element("small", {}, headName(head)), element("b", {}, names)];
    const button = element("button", { type: "button", "data-head": headName(head), "data-tip": tip, "aria-label": tip }, ...parts);
    button.onclick = () => goTo("one", { head: headName(head) });
    return button;
  });
  const thinned = wording.keys ? ` Only each piece's ${wording.kept} strongest values are drawn, so an even head can look sharp.` : "";
  const missing = heads.length < count ? ` ${roomIn(wording)}` : "";
  byId("overview-view").textContent =
    `${data.focus ? `Layer ${data.layers[chosenLayer()]}, by` : "By"} ${state.signal}, over ${state.unit}, ${state.special === "yes" ? "with" : "without"} special tokens.${thinned}${missing}`;
  byId("overview").style.setProperty("--columns", data.heads);
  byId("overview").replaceChildren(...buttons);
  // A few heads at a time, so that the page answers while a long text's maps are painted.
  clearTimeout(painting);
  (function paintFrom(at) {
    for (const until = performance.now() + 20; at < heads.length && performance.now() < until; at++) {
      paint(buttons[at].firstChild, mapOf(wording, shown, heads[at], state.signal), 96, true);
    }
    byId("overview").setAttribute("aria-busy", at < heads.length);
    if (at < heads.length) painting = setTimeout(paintFrom, 0, at);
  })(0);
}

if (data.focus) {
  watch(["signal", "wording"], () => {
    const shares = unpackFloats(data.focus[overviewWording()][state.signal]);
    markInGrid = headGrid(byId("grid"), {
      shareOf: (head) => shares[head],
      describe: (head) => `Head ${headName(head)}: ${percent(shares[head])} ${labelsOf(head).map(({ name }) => name).join(" ")}`,
      pick: (head, options) => choose({ head: headName(head) }, { section: "all", ...options }),
    });
  });
}
watch(["head", "signal", "unit", "special", "wording"], () => {
  drawSmallMaps();
  markInGrid?.(chosenHead());
  for (const button of byId("overview").children) button.setAttribute("aria-pressed", button.dataset.head === state.head);
});
