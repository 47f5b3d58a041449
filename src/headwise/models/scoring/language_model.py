"""A model with its language-model head, checked to be precise enough to score text."""

from dataclasses import replace

from headwise.errors import NotApplicable
from headwise.models.loading.model_source import ModelSource
from headwise.models.loading.task_heads import (
    CAUSAL_LM,
    MASKED_LM,
    MULTIMODAL_LM,
    TaskModel,
    config_of,
    is_masked,
    trained,
)
from headwise.models.scoring.precision import check_precision
from headwise.models.tokenization.reading import Reading


def language_model(source: ModelSource) -> TaskModel:
    masks = is_masked(config := config_of(source))
    task = MASKED_LM if masks else CAUSAL_LM
    if not masks and type(config) in MULTIMODAL_LM.classes and not config.is_encoder_decoder:
        task = CAUSAL_LM if any(map(CAUSAL_LM.is_on, source.load().with_heads)) else MULTIMODAL_LM
    task_model = trained(source, task)
    if task_model.model.abilities.causal == masks:
        raise NotApplicable(f"The attention of {source.name} does not fit its kind of language-model head.")
    model = task_model.model.read_as(source.reading)
    notes = check_precision(replace(task_model, model=task_model.model.read_as(Reading("auto"))))
    return replace(task_model, model=replace(model, notes=(*model.notes, *notes)))
