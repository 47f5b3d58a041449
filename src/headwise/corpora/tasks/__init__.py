"""Annotated files → edge-probing tasks (Tenney et al. 2019)."""

from headwise.corpora.tasks.load import load_task
from headwise.corpora.tasks.plan import load_tasks
from headwise.corpora.tasks.task import Task

__all__ = ["Task", "load_task", "load_tasks"]
