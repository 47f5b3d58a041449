"""The only list of studies. Each is a folder whose `__init__.py` holds its public function and its declaration."""

from importlib import import_module

from headwise.runs.study import Study

_NAMES = (
    "inspect",
    "heads",
    "probe",
    "layers",
    "trees",
    "clusters",
    "judge",
    "stimuli",
    "questions",
    "patch",
    "features",
    "ablate",
    "reorder",
    "finetune_similarity",
    "finetune_questions",
)

STUDIES: dict[str, Study] = {name: getattr(import_module(f"{__name__}.{name}"), name).study for name in _NAMES}


def study_named(name: str) -> Study:
    """One of these, or one that another package registers."""
    from headwise.runs.plugins.discovery import load_study

    return STUDIES.get(name) or load_study(name)
