"""Fine-tunings for questions side by side."""

from headwise.answering.comparison import AnswersComparison

Comparison = AnswersComparison
