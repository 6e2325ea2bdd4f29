"""LaTeX is compiled by pdfLaTeX, and the names are read back from the page."""

import shutil
import string
import subprocess
import unicodedata

import pytest
from probe import SCRIPT, TEX

from islands.results.viewing import export
from islands.views.tex import SYMBOLS
from islands.views.typeset import Sheet, as_latex

pytestmark = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdfLaTeX and pdftotext"
)

PREAMBLE = r"""
\documentclass{article}
\usepackage[paperwidth=300cm,paperheight=300cm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{amsmath,booktabs,lmodern}
\pagestyle{empty}
\begin{document}
"""


def printed(body, folder):
    (folder / "page.tex").write_text(PREAMBLE + body + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return squeezed(subprocess.check_output(["pdftotext", "-raw", folder / "page.pdf", "-"], text=True))


def squeezed(text):
    """Without spaces, and with one form of each letter and of the apostrophe."""
    text = unicodedata.normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return "".join(text.replace("\N{INCREMENT}", "Δ").split())


def test_a_table_prints_names_as_typed(tmp_path):
    names = [SCRIPT, TEX, string.punctuation, "[1] a--b---c", "* !`x ?`y ,,z''", "größe Šlapák", "ε=0.1, Δ≥3"]
    names += ["αβγδζηθικλμνξπρστυφχψω ΓΘΛΞΠΣΥΦΨΩ ≤≈∞"]
    sheet = Sheet(["name"], [[name] for name in names], 1)
    assert printed(as_latex(sheet), tmp_path) == squeezed("name" + "".join(names))


def test_every_symbol_compiles(tmp_path):
    assert len(printed(as_latex(Sheet(["".join(SYMBOLS)], [], 1)), tmp_path)) >= len(SYMBOLS)


@pytest.mark.parametrize(
    ("representation", "name"),
    [
        ("gnp", "champion"),
        ("gnp", "rules-compact"),
        ("decision-tree", "champion"),
        ("score-tree", "champion"),
    ],
)
def test_exports_compile_with_their_names(probe_run, representation, name, tmp_path):
    page = printed(export(probe_run(representation), name, "latex"), tmp_path)
    assert "<script>" in page and "=1+1" in page
