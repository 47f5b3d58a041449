"""A study's result as users hold it. Importing this module is cheap."""

import html
import sys
import tempfile
import webbrowser
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from headwise.paths import StrPath, as_path
from headwise.results.record import Record
from headwise.runs.declaration import study_named

if TYPE_CHECKING:
    from headwise.report.page import Drawings


@dataclass(frozen=True, eq=False, repr=False)
class Result(Record):
    """The `tables` of a study, and in `run` how they were made. In a notebook it shows its report."""

    def __repr__(self) -> str:
        return f"<headwise {self.study} result for {self.run['model']['name']}: {', '.join(self.tables)}>"

    @property
    def findings(self) -> list[str]:
        """The main findings in plain sentences."""
        from headwise.report.page import findings

        return findings(self, study_named(self.study).module("page"))

    @property
    def metrics(self) -> dict[str, float]:
        """The headline numbers. One of a relation, a task or a split is named after it: `gain`, `det/gain`."""
        if not (study := study_named(self.study)).metrics:
            return {}
        rows = study.module("comparison").Comparison([self.run]).headlines(self).dropna(subset="value")
        return {f"{row.part}/{row.metric}".removeprefix("all/"): float(row.value) for row in rows.itertuples()}

    @property
    def notes(self) -> list[str]:
        """Caveats: skipped sentences, missing weights, a small corpus…"""
        return list(self.run["notes"])

    @property
    def html(self) -> str:
        """The report as one page that works offline."""
        return self._drawings.html

    @property
    def figures(self) -> dict[str, str]:
        """Each chart as SVG, by name."""
        return dict(self._drawings.figures)

    def save(self, folder: StrPath) -> Path:
        """Write the result's folder, and return the path of the report in it."""
        from headwise.results import folder as folders

        path = as_path(folder)
        try:
            drawings = self._drawings.files
        except Exception as error:
            # A fault in a chart must not cost the user the run.
            folders.save(self, path, {})
            error.add_note(f"The tables are saved in {path}, without the report.")
            raise
        folders.save(self, path, drawings)
        return path / "report.html"

    def show(self) -> None:
        """Display the report: in place in a notebook, and otherwise in the web browser."""
        if "ipykernel" in sys.modules:
            import_module("IPython.display").display(self)
            return
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", prefix="headwise-", suffix=".html", delete=False
        ) as file:
            file.write(self.html)
        webbrowser.open(Path(file.name).as_uri())

    def _repr_html_(self) -> str:
        # A frame keeps each report's styles and scripts apart from the notebook's and from each other's.
        style = "width:100%;height:800px;border:1px solid #d8dde3;border-radius:8px;resize:vertical"
        return f'<iframe title="headwise report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'

    @cached_property
    def _drawings(self) -> "Drawings":
        from headwise.report.page import draw

        return draw(self, study_named(self.study).module("page"))


def load_result(folder: StrPath) -> Result:
    """Open a saved result."""
    from headwise.results.folder import load

    result = Result(**vars(load(as_path(folder))))
    study_named(result.study)
    return result


def redraw(folder: StrPath) -> Result:
    """Draw a saved result's report and figures again, in place."""
    from headwise.results import folder as folders

    result = load_result(folder)
    folders.redraw(as_path(folder), result._drawings.files)
    return result
