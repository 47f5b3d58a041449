"""The page of `headwise finetune questions`."""

from headwise.report.answers import wrong_answers
from headwise.report.page import Content
from headwise.report.training import score_text, scored_split, training_findings
from headwise.report.wording import counted
from headwise.results.record import Record


def findings(record: Record) -> list[str]:
    split, scores = scored_split(record), record.tables["scores"]

    def both(split: str) -> str:
        return f"{score_text(scores, split, 'f1')} and {score_text(scores, split, 'exact_match')}"

    questions = counted(record.run["inputs"][split]["records"], f"{split} question")
    found = [f"On {questions} the fine-tuned model reaches {both(split)}."]
    if split == "test":
        found.append(f"Before the training it had {both('test_before')}, with a random output layer if it lacked one.")
    return [*found, *training_findings(record, "f1")]


def content(record: Record) -> Content:
    from headwise.report.training_charts import training_figures

    answers = record.tables["answers"]
    data = wrong_answers(answers[answers["split"] == scored_split(record)], record.tables["contexts"])
    return Content(training_figures(record, "Cross-entropy"), {}, data)
