"""What the output for a paper must hold to."""

import re
import subprocess
from xml.etree import ElementTree

from tests.browser import program_or_skip


def run(folder, program, *arguments):
    ended = subprocess.run([program_or_skip(program), *arguments], cwd=folder, capture_output=True)
    assert not ended.returncode, ended.stdout[-2000:].decode(errors="replace")
    return ended.stdout.decode(errors="replace")


def compiled_text(folder):
    """Of paper.tex, which must have nothing undefined and nothing that runs over the column."""
    latex = "pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"
    for command in latex, ("bibtex", "paper"), latex, latex:
        said = run(folder, *command)
    assert not re.findall(r"undefined|Overfull \\hbox \(\d\d+|too large", said), said
    return run(folder, "pdftotext", "paper.pdf", "-")


def width_and_smallest_text(pdf):
    """In points."""
    page = ElementTree.fromstring(run(pdf.parent, "pdftohtml", "-xml", "-stdout", "-i", "-zoom", "3", pdf.name))[0]
    return int(page.get("width")) / 3, min(int(font.get("size")) for font in page.iter("fontspec")) / 3
