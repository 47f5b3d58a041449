// What the pages that browse heads share. Heads are numbered from 0 through `data.layers`, the layers that have heads.
const headName = (head) => `${data.layers[Math.floor(head / data.heads)]}-${(head % data.heads) + 1}`;
const along = (offset, size, n) => Math.max(0, Math.min(n - 1, Math.floor((offset / size) * n)));

function unpack([width, text]) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return new { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[width](bytes.buffer);
}

// Red, green and blue for a share from 0 to 1.
function rampAt(share) {
  const at = share * (data.ramp.length - 1);
  const step = Math.min(Math.floor(at), data.ramp.length - 2);
  const part = (stop, index) => parseInt(data.ramp[stop].slice(index, index + 2), 16);
  return [1, 3, 5].map((i) => Math.round(part(step, i) + (at - step) * (part(step + 1, i) - part(step, i))));
}

function directionOf(words) {
  const count = (pattern) => (words.join("").match(pattern) ?? []).length;
  return 2 * count(/[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/gu) > count(/\p{L}/gu) ? "rtl" : "ltr";
}

// The browser lays out a line of words, and its arcs are drawn again whenever the line changes size.
const redraws = new WeakMap();
const lineWatcher = new ResizeObserver((entries) => {
  for (const { target } of entries) target.isConnected ? redraws.get(target)() : lineWatcher.unobserve(target);
});
