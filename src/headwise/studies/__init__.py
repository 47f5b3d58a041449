"""The only list of studies. Each is a folder whose `__init__.py` holds its public function and its declaration."""

from importlib import import_module

from headwise.runs.declaration import Study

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
