"""The page of `headwise finetune questions`."""

from headwise.report.answers import wrong_answers
from headwise.report.page import Content
from headwise.report.training import score_text, training_findings
from headwise.report.wording import counted
from headwise.results.record import Record


def findings(record: Record) -> list[str]:
    split, scores = _split(record), record.tables["scores"]

    def both(split: str) -> str:
        return f"{score_text(scores, split, 'f1')} and {score_text(scores, split, 'exact_match')}"

    return [
        f"On {counted(record.run['inputs'][split]['records'], split + ' question')} the fine-tuned model "
        f"reaches {both(split)}.",
        *(
            [f"Before the training it had {both('test_before')}, with a random output layer if it lacked one."]
            if split == "test"
            else []
        ),
        *training_findings(record, "f1"),
    ]


def content(record: Record) -> Content:
    from headwise.report.training_charts import training_figures

    answers = record.tables["answers"]
    data = wrong_answers(answers[answers["split"] == _split(record)], record.tables["contexts"])
    return Content(training_figures(record, "Cross-entropy"), {}, data)


def _split(record: Record) -> str:
    return "test" if "test" in record.run["inputs"] else "dev"
