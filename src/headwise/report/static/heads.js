// What the pages that browse heads share. Heads are numbered from 0 through `data.layers`, the layers that have heads.
const layerCount = data.layers.length;
const headCount = layerCount * data.heads;
const headName = (head) => `${data.layers[Math.floor(head / data.heads)]}-${(head % data.heads) + 1}`;
const headNumbers = new Map(Array.from({ length: headCount }, (_, head) => [headName(head), head]));
const headsOfALayer = Array.from({ length: data.heads }, (_, at) => at + 1);
const along = (offset, size, n) => Math.max(0, Math.min(n - 1, Math.floor((offset / size) * n)));

function unpack([width, text]) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return new { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[width](bytes.buffer);
}

// Red, green and blue for a share from 0 to 1.
const PALETTE = Array.from({ length: 256 }, (_, index) => {
  const at = (index / 255) * (data.ramp.length - 1);
  const step = Math.min(Math.floor(at), data.ramp.length - 2);
  const part = (stop, from) => parseInt(data.ramp[stop].slice(from, from + 2), 16);
  return [1, 3, 5].map((from) => Math.round(part(step, from) + (at - step) * (part(step + 1, from) - part(step, from))));
});
const rampAt = (share) => PALETTE[Math.min(255, Math.round(255 * share))];

// One pixel for each cell, which the style sheet enlarges.
function paintCells(canvas, columns, rows, shareOf) {
  const image = new ImageData(columns, rows);
  for (let at = 0; at < columns * rows; at++) {
    image.data.set(rampAt(shareOf(at)), 4 * at);
    image.data[4 * at + 3] = 255;
  }
  Object.assign(canvas, { width: columns, height: rows }).getContext("2d").putImageData(image, 0, 0);
}

// The whole model, a row for each layer. It is one canvas, so thousands of heads cost no more than a few.
function headMap({ shareOf, describe, pick }) {
  const [canvas, ring] = [element("canvas", { "data-tip": "" }), element("u", { hidden: "" })];
  paintCells(canvas, data.heads, layerCount, shareOf);
  const headAt = ({ clientX, clientY }) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return along(clientY - top, height, layerCount) * data.heads + along(clientX - left, width, data.heads);
  };
  canvas.onpointermove = canvas.onpointerdown = (event) => (canvas.dataset.tip = describe(headAt(event)));
  canvas.onclick = (event) => pick(headAt(event));
  function mark(head) {
    ring.hidden = head === null;
    const place = { left: (head % data.heads) / data.heads, top: Math.floor(head / data.heads) / layerCount, width: 1 / data.heads, height: 1 / layerCount };
    for (const [side, share] of Object.entries(place)) ring.style[side] = `${100 * share}%`;
  }
  return { node: element("div", { class: "head-map" }, canvas, ring), mark };
}

// Fills `container` with a map that has numbered axes and follows the arrow keys. Returns what marks the chosen head.
function headGrid(container, { shareOf, describe, pick }) {
  const map = headMap({ shareOf, describe, pick });
  const axis = (kind, numbers) => {
    const step = numbers.length > 40 ? 8 : Math.ceil(numbers.length / 16);
    return element("div", { class: kind }, ...numbers.map((number, at) => element("span", {}, (at + 1) % step ? "" : number)));
  };
  container.style.setProperty("--height", `${Math.min(26 * layerCount, Math.max(400, 6 * layerCount))}px`);
  container.replaceChildren(element("b", { class: "across" }, "Head"), axis("columns", headsOfALayer), element("b", { class: "down" }, "Layer"), axis("rows", data.layers), map.node);
  return (chosen) => {
    map.mark(chosen);
    container.onkeydown = (event) => {
      const head = (chosen ?? 0) + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -data.heads, ArrowDown: data.heads }[event.key];
      if (!(head >= 0 && head < headCount) || event.altKey) return;
      event.preventDefault();
      pick(head, { gradual: true });
    };
  };
}

// The lists #layer and #head, which reach a head that is too small to hit on a map. Returns what shows the chosen one.
function headLists(pick) {
  for (const [id, numbers] of [["layer", data.layers], ["head", headsOfALayer]]) {
    addOptions(id, numbers);
    byId(id).oninput = () => pick(headNumbers.get(`${byId("layer").value || data.layers[0]}-${byId("head").value || 1}`));
  }
  return (head) => ([byId("layer").value, byId("head").value] = head === null ? ["", ""] : headName(head).split("-"));
}
