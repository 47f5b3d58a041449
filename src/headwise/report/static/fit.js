// Whatever must be laid out anew for the width that it has, on a screen or on paper.
const PRINT_WIDTH = 640;
const fitters = new WeakMap();
const widthWatcher = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) widthWatcher.unobserve(target);
    else if (contentRect.width) fitters.get(target)(contentRect.width);
  }
});

// An element of no height, to be put where the width counts. It calls `fit` with that width whenever it changes.
function ruler(fit) {
  const node = element("div", { class: "ruler" });
  fitters.set(node, fit);
  widthWatcher.observe(node);
  return node;
}

function fitAll(width) {
  for (const node of document.querySelectorAll(".ruler")) if (node.clientWidth) fitters.get(node)(width ?? node.clientWidth);
}
addEventListener("beforeprint", () => fitAll(PRINT_WIDTH));
addEventListener("afterprint", () => fitAll());

// A table that scrolls sideways can hide a number's last digit. So one that is too wide is tightened,
// and if that is not enough, each row is set as a list of named values.
function fitTable(table, width = table.parentElement.clientWidth) {
  const headings = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent);
  for (const row of table.tBodies[0]?.rows ?? []) [...row.cells].forEach((cell, column) => (cell.dataset.heading = headings[column] ?? ""));
  table.style.width = "min-content";
  const fitsAs = (layout) => ((table.dataset.layout = layout), table.offsetWidth <= width);
  if (!fitsAs("wide") && !fitsAs("tight")) table.dataset.layout = "listed";
  table.style.width = "";
}
for (const table of document.querySelectorAll(".scroll > table")) table.parentElement.before(ruler((width) => fitTable(table, width)));
