"""What a transformer knows about language, and where.

Each name is imported when first used, so that `headwise --help` does not wait for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from headwise.api.ablate import ablate, mask_heads
    from headwise.api.clusters import clusters
    from headwise.api.compare import compare
    from headwise.api.finetune import finetune_similarity
    from headwise.api.finetune_questions import finetune_questions
    from headwise.api.heads import demo, heads
    from headwise.api.inputs import load_model
    from headwise.api.inspection import inspect
    from headwise.api.layers import layers
    from headwise.api.probe import probe
    from headwise.api.questions import questions
    from headwise.api.result import Result, load_result
    from headwise.corpora.pairs import load_pairs
    from headwise.corpora.questions import load_questions
    from headwise.corpora.sheets import load_sheet
    from headwise.corpora.tasks import load_task, load_tasks
    from headwise.corpora.treebank import load_treebank
    from headwise.errors import HeadwiseError, HeadwiseWarning
    from headwise.models.checkpoint import Checkpoint
    from headwise.sweeps.sweep import Sweep, sweep

__all__ = [
    "Checkpoint",
    "HeadwiseError",
    "HeadwiseWarning",
    "Result",
    "Sweep",
    "ablate",
    "clusters",
    "compare",
    "demo",
    "finetune_questions",
    "finetune_similarity",
    "heads",
    "inspect",
    "layers",
    "load_model",
    "load_pairs",
    "load_questions",
    "load_result",
    "load_sheet",
    "load_task",
    "load_tasks",
    "load_treebank",
    "mask_heads",
    "probe",
    "questions",
    "sweep",
]

_HOMES = {
    "api.ablate": ("ablate", "mask_heads"),
    "api.clusters": ("clusters",),
    "api.compare": ("compare",),
    "api.finetune": ("finetune_similarity",),
    "api.finetune_questions": ("finetune_questions",),
    "api.heads": ("demo", "heads"),
    "api.inputs": ("load_model",),
    "api.inspection": ("inspect",),
    "api.layers": ("layers",),
    "api.probe": ("probe",),
    "api.questions": ("questions",),
    "api.result": ("Result", "load_result"),
    "corpora.pairs": ("load_pairs",),
    "corpora.questions": ("load_questions",),
    "corpora.sheets": ("load_sheet",),
    "corpora.tasks": ("load_task", "load_tasks"),
    "corpora.treebank": ("load_treebank",),
    "errors": ("HeadwiseError", "HeadwiseWarning"),
    "models.checkpoint": ("Checkpoint",),
    "sweeps.sweep": ("Sweep", "sweep"),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("headwise")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"headwise.{module}"), name)
    raise AttributeError(f"module 'headwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
