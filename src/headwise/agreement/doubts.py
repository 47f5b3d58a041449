"""Why a changed sentence might still be grammatical, or the original not. Each doubt costs the pair."""

from collections.abc import Iterator

from headwise.agreement.language import Language
from headwise.agreement.rules import Rule
from headwise.agreement.sites import ADJECTIVE_NOUN, SUBJECT_VERB, Site, looks_edited, structural_doubt
from headwise.agreement.spelling import bound_words, is_plain, without_accents
from headwise.agreement.words import NOMINALS, Cell, Word, fold

REASONS = (
    "conjoined",
    "numeral",
    "expletive",
    "unusual_subject",
    "typo",
    "unedited",
    "contraction",
    "optional",
    "collective",
    "name",
    "no_other_form",
    "ambiguous_form",
    "ambiguous_controller",
    "other_controller",
    "repeated",
)
"""As the table of rules names them. docs/minimal_pairs.md explains each."""


def site_doubt(language: Language, site: Site, rule: Rule) -> str | None:
    """Whatever form the target is given."""
    controller, target = site.controller, site.target
    if doubt := structural_doubt(site):
        return doubt
    if language.has_fault(site.tree):
        return "typo"
    if language.is_punctuated and not looks_edited(site.words):
        return "unedited"
    if target.index in bound_words(site.tree) or not is_plain(target.form):
        return "contraction"
    if not language.evidence[rule].holds_for(controller.cell.values(rule.feature)):
        return "optional"
    if not target.lemma:
        return "no_other_form"
    if target.cell not in language.attested.cells(target.cell.word_class, target.lemma, fold(target.form)):
        return "typo"
    if controller.cell.word_class == "PROPN" and rule.feature != "Person":
        return "name"
    if controller.cell.word_class != "PRON":
        is_singular = controller.cell.values("Number") == {"Sing"}
        is_collective = is_singular and controller.lemma in language.collectives
        if is_collective and (site.construction, rule.feature) == (SUBJECT_VERB, "Number"):
            return "collective"
        if rule.feature == "Person" and not is_singular and language.drops_subjects:
            return "optional"  # `los estudiantes somos`
        if not is_plain(controller.form) or (rule.feature == "Gender" and not language.knows_gender(controller)):
            return "ambiguous_controller"
    return None


def form_doubt(language: Language, site: Site, form: str, cell: Cell) -> str | None:
    """If the target is given this form, which is that of this cell."""
    features = language.features[site.construction]
    readings = {cell, *language.readings(cell.word_class, form)}
    if site.construction == SUBJECT_VERB:
        readings = {verb for verb in readings if verb.is_finite and language.allows_mood(site, verb.get("Mood"))}

    def could_agree_with(controller: Cell) -> bool:
        return any(reading.fits(controller, features) for reading in readings)

    # Writers leave accents out, and taggers then take `esta` for another form than `está`.
    if could_agree_with(site.controller.cell) or without_accents(form) == without_accents(fold(site.target.form)):
        return "ambiguous_form"
    if any(map(could_agree_with, _controller_readings(language, site))):
        return "ambiguous_controller"
    changes_number = site.construction != SUBJECT_VERB and cell.clashes(site.target.cell, "Number")
    if changes_number and not language.knows_number(site.controller):
        return "ambiguous_controller"
    if _subject_could_be_object(language, site) or any(map(could_agree_with, _rivals(language, site))):
        return "other_controller"
    return "contraction" if language.spelling.would_change_neighbour(site, form) else None


def _controller_readings(language: Language, site: Site) -> Iterator[Cell]:
    """`sheep` and German `sie` are singular or plural. A subject stays in its case."""
    annotated = site.controller.cell
    for reading in language.readings(annotated.word_class, fold(site.controller.form)):
        if site.construction != SUBJECT_VERB or reading.fits(annotated, ["Case"]):
            values = zip(reading.agreement, annotated.agreement, strict=True)
            yield reading._replace(agreement=tuple(marked or known for marked, known in values))


def _subject_could_be_object(language: Language, site: Site) -> bool:
    """`Destaca la iglesia` → `Destacan la iglesia`, "they single out the church"."""
    clause, subject = site.phrase_head, site.controller
    if site.construction != SUBJECT_VERB or not language.drops_subjects:
        return False
    return clause.cell.word_class == "VERB" and subject.index > clause.index and subject.cell.word_class != "PRON"


def _rivals(language: Language, site: Site) -> Iterator[Cell]:
    """The other words that the changed one could be taken to agree with."""
    head = site.phrase_head
    if site.construction == SUBJECT_VERB:
        # `El problema son los precios`
        if (
            head.cell.word_class in (*NOMINALS, "NUM")
            and not head.children("case")
            and not _is_personal(site.controller)
        ):
            yield _plural(head.cell) if head.children("conj", "nummod") else head.cell
        # `Die Frau sehen die Kinder`
        for word in head.children("obj"):
            if word.cell.values("Case") and not _is_personal(site.controller):
                readings = language.readings(word.cell.word_class, fold(word.form))
                for cell in (cell for cell in readings if "Nom" in cell.values("Case")):
                    if cell.fits(word.cell, ["Number"]):
                        yield _plural(cell) if word.children("conj") else cell
    elif site.construction == ADJECTIVE_NOUN and site.target.index > head.index:
        # `la casa de los abuelos vieja`; `Ana dejó el cuarto limpia`
        above = [word for ancestor in head.ancestors() for word in (ancestor, *ancestor.children("nsubj", "obj"))]
        for word in (*site.between, *above):
            if word is not head and word.cell.word_class in NOMINALS and word.index < site.target.index:
                yield word.cell
                if word.children("conj"):
                    yield _plural(word.cell)


def _is_personal(word: Word) -> bool:
    """Such a subject keeps the verb to itself, unless it is of the third person, as German `es` is."""
    return word.cell.word_class == "PRON" and "3" not in word.cell.values("Person")


def _plural(cell: Cell) -> Cell:
    return cell._replace(agreement=(frozenset(["Plur"]), cell.values("Person"), frozenset(), cell.values("Case")))
