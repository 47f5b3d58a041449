// One minimal pair, with the probabilities of its two forms before and after an edit in one layer.
const EDITS = { "steer the controller": "controller", "steer the target": "target", erase: "erased" };

function probabilityRow(form, kind, percent) {
  const bar = element("i");
  bar.style.width = `${percent}%`;
  const number = percent > 0 && percent < 0.005 ? "< 0.01%" : `${fixed(percent, 2)}%`;
  return element("div", { class: `probability ${kind}` }, element("bdi", {}, form), element("span", {}, bar), element("b", {}, number));
}

function probabilities(title, forms, percents) {
  const rows = forms.map((form, at) => probabilityRow(form, at ? "bad" : "good", percents[at]));
  const [good, bad] = percents;
  const [winner, times] = good >= bad ? [forms[0], good / bad] : [forms[1], bad / good];
  const odds = element("p", { class: "how" }, element("bdi", {}, `“${winner}”`), ` is ${fixed(times, times < 10 ? 1 : 0)} times as likely.`);
  return element("div", {}, element("h3", {}, title), ...rows, odds);
}

watch(["sentence", "edit", "layer"], () => {
  const { id, parts, forms, before, after, best } = data.examples[state.sentence];
  const layer = state.layer === "" ? best : Number(state.layer);
  const edited = after[EDITS[state.edit]]?.[data.layers.indexOf(layer)];
  const missing = element("p", { class: "how" }, "This construction has too few further pairs to learn a direction at the target's position.");
  byId("steered").replaceChildren(
    element("p", { class: "steered", dir: directionOf([textOf(parts)]) }, ...marked(parts)),
    element("div", { class: "pair" }, probabilities("Before", forms, before), edited ? probabilities(`After the edit in layer ${layer}`, forms, edited) : missing),
    element("p", { class: "file" }, element("bdi", {}, id)),
  );
});
