// The wrong answers, filtered by kind and by word.
function drawAnswers() {
  const [kind, wanted] = [byId("answer-kind").value, byId("answer-word").value.trim().toLowerCase()];
  const found = data.wrong.filter((row) => (!kind || row[0] === kind) && row.slice(1, 4).some((text) => text.toLowerCase().includes(wanted)));
  const sampled = data.wrong.length < data.allWrong ? `, a sample of the ${thousands(data.allWrong)} in tables/answers.csv` : "";
  byId("answer-count").textContent = `${thousands(found.length)} of ${thousands(data.wrong.length)} answers that are no exact match${sampled}. The worst come first.`;
  const answer = (name, style, text) => element("span", { class: style }, `${name}: `, element("bdi", { class: "strong" }, text || "(no answer)"));
  const draw = ([itsKind, question, gold, predicted, f1, passage]) =>
    element("div", { class: "example texts" },
      element("div", { dir: "auto", class: "strong" }, question),
      element("div", {}, answer("gold", "gold", gold), " · ", answer("predicted", "wrong", predicted), ` · F1 ${f1}${itsKind && ` · ${itsKind}`}`),
      element("p", { dir: "auto" }, passage));
  listSome(byId("answer-list"), found, draw, 6);
}

const kinds = [...new Set(data.wrong.map(([kind]) => kind))].filter(Boolean).sort();
byId("answer-kind").append(...kinds.map((kind) => element("option", { value: kind }, kind)));
byId("answer-kind").parentElement.hidden = !kinds.length;
for (const id of ["answer-kind", "answer-word"]) byId(id).oninput = drawAnswers;
drawAnswers();
