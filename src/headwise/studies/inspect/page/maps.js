// One head's map on one wording, from the packed values: by attention or norm, over words or pieces.
for (const wording of data.wordings) {
  for (const name of ["attention", "keys", "norms", "sums"]) wording[name] &&= unpack(wording[name]);
}
const SHARES = Float32Array.from({ length: 65536 }, (_, code) => (code === 65535 ? 0 : 2 ** (-code / data.wordings[0].steps)));

// The words or pieces that are shown, and each piece's place among them (−1 if it is not).
function unitsOf(wording, { unit, special }) {
  const units = [];
  const place = wording.wordOf.map((word, piece) => {
    const sentence = wording.sentence[word];
    if (!sentence && !special) return -1;
    if (unit === "pieces") units.push({ text: wording.pieces[piece], sentence });
    else if (word !== wording.wordOf[piece - 1]) units.push({ text: wording.words[word], sentence });
    return units.length - 1;
  });
  return { units, place };
}

// Row by row, each cell's share of the whole row, hidden tokens included. `held` is how much of it all the page has.
function mapOf(wording, { units, place }, head, signal) {
  const { attention, keys, kept, norms, sums } = wording;
  const [n, size, byNorm] = [place.length, units.length, signal === "norm"];
  const [cells, totals] = [new Float32Array(size * size), new Float32Array(size)];
  let held = 0;
  for (let query = 0; query < n; query++) {
    const row = place[query];
    if (row < 0) continue;
    totals[row] += byNorm ? SHARES[sums[head * n + query]] : 1;
    for (let at = (head * n + query) * kept, step = 0; step < kept; at++, step++) {
      const key = keys ? keys[at] : step;
      const value = SHARES[attention[at]] * (byNorm ? SHARES[norms[head * n + key]] : 1);
      held += value;
      if (place[key] >= 0) cells[row * size + place[key]] += value;
    }
  }
  totals.forEach((total, row) => {
    for (let at = row * size; total && at < (row + 1) * size; at++) cells[at] /= total;
  });
  return { cells, size, held: held / totals.reduce((sum, total) => sum + total, 0) };
}

const PALETTE = Array.from({ length: 256 }, (_, step) => rampAt(step / 255));

// At most `most` pixels a side: a pixel takes the largest of its cells.
function paint(canvas, { cells, size }, most, ownScale) {
  const side = Math.min(size, most);
  const pixels = new Float32Array(side * side);
  const pixel = Uint16Array.from({ length: size }, (_, at) => (at * side) / size);
  let top = 0;
  for (let row = 0, at = 0; row < size; row++) {
    for (let column = 0; column < size; column++, at++) {
      const to = pixel[row] * side + pixel[column];
      if (cells[at] > pixels[to]) top = Math.max(top, (pixels[to] = cells[at]));
    }
  }
  const image = new ImageData(side, side);
  const scale = 255 / (ownScale ? top || 1 : 1);
  pixels.forEach((value, at) => {
    image.data.set(PALETTE[Math.min(255, Math.round(value * scale))], 4 * at);
    image.data[4 * at + 3] = 255;
  });
  canvas.width = canvas.height = side;
  canvas.getContext("2d").putImageData(image, 0, 0);
}
