"""Parses a cell, in which IPython allows lines that are no Python."""

import ast
import re
import sys
from textwrap import dedent

from .cells import Cell

_MAGIC = re.compile(r"\s*(?:[\w., ]+=\s*)?[%!]|\s*\?|\s*[\w.*]+\?+\s*$|\s*(?:pip3?|conda) \w")
# These only measure or hide what their code does, so the code runs without them.
_WRAPS_CODE = r"(?:time|timeit|prun|capture)\b"
_LINE_WRAPPER = re.compile(rf"%{_WRAPS_CODE}(?: +-[nrp] *\d+| +-[qotc]\b)* +(?=\S)")
_CELL_MAGIC = re.compile(r"\s*%%")
_CELL_WRAPPER = re.compile(rf"\s*%%{_WRAPS_CODE}")
_WRITE_FILE = re.compile(r"\s*%%(?:writefile|file) +(-a +)?(\S+)")


def parse_cell(cell: Cell, path: str) -> list[ast.stmt]:
    """Only a line that Python refuses is taken for a magic, since `%` may continue a formula."""
    lines = list(cell.lines)

    def note(at: int, what: str) -> None:
        place = f"{path}:{cell.first_line + at}"
        print(f"{place}: skipped {what}, which needs Jupyter: {lines[at].strip()}", file=sys.stderr)

    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    written = _WRITE_FILE.match(lines[first])
    if written:
        text, mode = "\n".join(lines[first + 1 :]) + "\n", "a" if written[1] else "w"
        file = f"open({written[2]!r}, {mode!r}, encoding='utf-8')"
        lines[first:] = [f"with {file} as __file: __file.write({text!r}); del __file"]
    elif _CELL_WRAPPER.match(lines[first]):
        lines[first] = ""
    elif _CELL_MAGIC.match(lines[first]):
        note(first, "this cell")
        return []
    elif lines[first][:1].isspace():
        lines = dedent("\n".join(lines)).split("\n")

    while True:
        try:
            return ast.parse("\n" * (cell.first_line - 1) + "\n".join(lines) + "\n", "<cell>").body
        except SyntaxError as error:
            at = (error.lineno or 0) - cell.first_line
            if not (0 <= at < len(lines) and _MAGIC.match(lines[at])):
                raise
        lines[at], is_wrapper = _LINE_WRAPPER.subn("", lines[at], 1)
        if is_wrapper:
            continue
        note(at, "this line")
        indent = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
        last = at
        while lines[last].endswith("\\") and last + 1 < len(lines):
            last += 1
        lines[at : last + 1] = [indent + "pass", *[""] * (last - at)]
