"""Keeping a spreadsheet from running a cell, in a way that can be taken back."""

import re

# Apostrophes count too, so that a value that really starts with one is told from a guarded one.
_RUNS = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def safe_cell(value: object) -> str:
    """The value as text, behind an apostrophe if a spreadsheet would take it for a formula."""
    cell = "" if value is None else str(value)
    return f"'{cell}" if _RUNS.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _RUNS.match(cell) else cell
