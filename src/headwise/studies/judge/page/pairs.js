// The worst pairs, with each word's surprisal as a bar under it.
function drawSentence(label, words, others, tallest) {
  const shorter = Math.min(words.length, others.length);
  let [start, end] = [0, 0];
  while (start < shorter && words[start][0] === others[start][0]) start++;
  while (end < shorter - start && words.at(-1 - end)[0] === others.at(-1 - end)[0]) end++;
  const cells = words.map(([word, surprisal], at) => {
    const bar = element("i");
    bar.style.height = `${(34 * (surprisal ?? 0)) / tallest}px`;
    const differs = start <= at && at < words.length - end;
    const tip = surprisal === null ? "not scored" : `${fixed(surprisal, 2)} nats`;
    return element("span", { class: differs ? "differs" : "", "data-tip": tip }, element("bdi", {}, word), bar, element("small", {}, surprisal === null ? "" : fixed(surprisal)));
  });
  return element("div", { class: `surprisals ${label}` }, element("b", {}, label), element("div", { dir: directionOf(words.map(([word]) => word)) }, ...cells));
}

function drawPair({ id, paradigm, margin, good, bad }) {
  const tallest = Math.max(1, ...[...good, ...bad].map(([, surprisal]) => surprisal ?? 0));
  const outcome = margin === 0 ? "a tie" : `${margin > 0 ? "right" : "wrong"} by ${fixed(Math.abs(margin), 2)}`;
  const about = element("p", { class: "how" }, element("bdi", {}, paradigm), " · ", element("bdi", {}, id), ` · ${outcome}`);
  return element("div", { class: "judged" }, about, drawSentence("good", good, bad, tallest), drawSentence("bad", bad, good, tallest));
}

function drawPairs() {
  const pairs = data.examples.filter((pair) => !state.paradigm || pair.paradigm === state.paradigm).sort((a, b) => a.margin - b.margin);
  const sampled = data.examples.length < data.allExamples ? ` The page holds the worst of each paradigm; tables/judgements.csv has all ${thousands(data.allExamples)}.` : "";
  byId("pair-count").textContent = `${counted(pairs.length, "pair")}, the worst first.${sampled}`;
  listSome(byId("pair-list"), pairs, drawPair, 5);
}

watch(["paradigm"], drawPairs);
