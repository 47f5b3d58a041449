"""Singular nouns that can take a plural verb: `the team are`, `la mayoría votaron`."""

from collections import Counter
from collections.abc import Iterable

from headwise.agreement.sites import SUBJECT_VERB, Site, structural_doubt

# A treebank shows too few of them with a plural verb to find them all. No treebank names its language, so the
# lists are joined: at worst a word that is spelt the same in another language loses its pairs.
_LISTED = {
    "English": "administration agency army association audience band board bunch cast class club commission committee "
    "community company congress council couple court crew crowd department dozen faculty family firm gang "
    "generation government group half handful jury lot majority management media military minority number "
    "opposition organization pair panel part party percent percentage police population portion proportion public "
    "quarter range remainder rest series set squad staff team third total union variety youth data",
    "Spanish": "cantidad centenar conjunto cuarto decena docena gente grupo infinidad mayoría millar millón minoría "
    "mitad montón multitud número par parte porcentaje resto serie tercio tipo total totalidad",
    "French": "centaine dizaine douzaine ensemble foule groupe majorité millier million minorité moitié multitude "
    "nombre partie plupart quart reste série tiers totalité",
    "Italian": "centinaio decina gruppo maggioranza metà migliaio numero paio",
    "Portuguese": "maioria metade minoria porcentagem",
    "German": "anzahl drittel dutzend gruppe hälfte mehrheit mehrzahl menge million "
    "prozent reihe teil vielzahl viertel",
    "Russian": "большинство группа меньшинство миллион множество половина ряд треть тысяча часть",
    "Finnish": "enemmistö joukko osa puoli",
    "Hebrew": "אוכלוסייה זוג חלק להקה מחצית מיעוט מספר מרבית משפחה צוות ציבור קבוצה קהל רבע רוב שורה שליש",
    "Turkish": "aile bölüm çift çoğunluk dernek ekip grup halk herkes heyet hükümet kısım kişi ordu sendika "
    "seyirci takım tamam topluluk vakıf yönetim",
}
_LEAST_SHARE_PLURAL = 0.1


def collective_nouns(sites: Iterable[Site]) -> set[str]:
    """The listed lemmas, and those that the treebank shows in the singular with a plural verb."""
    singular: Counter[str] = Counter()
    with_plural: Counter[str] = Counter()
    for site in sites:
        subject = site.controller
        is_singular_noun = subject.cell.word_class == "NOUN" and "Sing" in subject.cell.values("Number")
        tests_number = site.construction == SUBJECT_VERB and "Number" in site.features
        if tests_number and is_singular_noun and not structural_doubt(site):
            singular[subject.lemma] += 1
            with_plural[subject.lemma] += subject.cell.clashes(site.target.cell, "Number")
    learnt = {lemma for lemma, count in singular.items() if with_plural[lemma] >= _LEAST_SHARE_PLURAL * count}
    return learnt.union(*map(str.split, _LISTED.values()))
