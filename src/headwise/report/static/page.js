// What every page has. Users' text only ever enters the page as text nodes and attributes.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const thousands = (n) => n.toLocaleString("en");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function onChoice(name, chosen) {
  for (const button of document.querySelectorAll(`[data-choice="${name}"]`)) button.onclick = () => chosen(button.value);
}
function showChoice(name, value) {
  for (const button of document.querySelectorAll(`[data-choice="${name}"]`)) {
    button.setAttribute("aria-pressed", button.value === value);
  }
}

// The first few items, and a button for more.
function listSome(container, items, draw, step) {
  const more = element("button", { type: "button", class: "more" }, "Show more");
  let shown = 0;
  more.onclick = () => {
    more.before(...items.slice(shown, (shown += step)).map(draw));
    more.hidden = shown >= items.length;
  };
  container.replaceChildren(more);
  more.onclick();
}

// A chart's marks describe themselves for screen readers; the same text is the tooltip.
document.addEventListener("pointermove", showTip);
document.addEventListener("pointerdown", showTip);
document.addEventListener("scroll", () => (byId("tip").hidden = true));
function showTip({ target, clientX, clientY }) {
  const mark = target.closest?.('[role="graphics-symbol"]:not(g), [data-tip]');
  const tip = byId("tip");
  tip.hidden = !mark;
  if (!mark) return;
  tip.textContent = mark.dataset.tip ?? mark.getAttribute("aria-label");
  tip.style.left = "0";
  tip.style.left = `${Math.max(4, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${clientY > 110 ? clientY - tip.offsetHeight - 10 : clientY + 20}px`;
}

// In a notebook's frame, a plain link to #section would load the notebook's own address.
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    scrollToSection(link.getAttribute("href").slice(1));
  };
}
function scrollToSection(id) {
  scrollBy(0, byId(id).getBoundingClientRect().top - 24);
}
