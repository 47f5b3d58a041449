// The best heads' misses, filtered by relation, landing and word.
function drawMisses() {
  const [relation, landing] = ["miss-relation", "miss-landing"].map((id) => byId(id).value);
  const wanted = byId("miss-word").value.trim().toLowerCase();
  const found = data.misses.filter(
    ([sentence, itsRelation, dependent, governor, predicted, itsLanding]) =>
      (relation === "" || itsRelation === Number(relation)) &&
      (landing === "" || itsLanding === Number(landing)) &&
      (!wanted || [dependent, governor, predicted].some((at) => data.sentences[sentence][1][at - 1]?.toLowerCase().includes(wanted))),
  );
  const sampled = data.misses.length < data.allMisses ? `, a sample of the ${thousands(data.allMisses)} in tables/misses.csv` : "";
  byId("miss-count").textContent = `${thousands(found.length)} of ${thousands(data.misses.length)} misses${sampled}. Gold above, predicted below.`;
  const draw = ([sentence, itsRelation, dependent, governor, predicted, itsLanding]) =>
    example(sentence, dependent, governor, predicted, `${data.relations[itsRelation].name}, ${data.landings[itsLanding]}`);
  listSome(byId("miss-list"), found, draw, 4);
}

byId("miss-relation").append(...data.relations.map(({ name }, index) => element("option", { value: index }, name)));
byId("miss-landing").append(...data.landings.map((name, index) => element("option", { value: index }, name)));
for (const id of ["miss-relation", "miss-landing", "miss-word"]) byId(id).oninput = drawMisses;
drawMisses();
