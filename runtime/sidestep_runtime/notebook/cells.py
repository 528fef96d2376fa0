"""A notebook's cells, numbered by the lines of the script that `lib/notebooks.ts` shows it as."""

import json
import re
from typing import List, NamedTuple


class Cell(NamedTuple):
    kind: str
    # The line after its marker.
    first_line: int
    lines: List[str]


def read_cells(filename: str) -> list[Cell]:
    with open(filename, "rb") as file:
        content = file.read()
    try:
        notebook = json.loads(content)
        if "worksheets" in notebook:
            raise NotImplementedError("its format is older than version 4. Save it in Jupyter.")
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language") or "python"
        if not language.lower().startswith(("python", "ipython")):
            raise NotImplementedError(f"its language is {language}, and Sidestep runs Python.")
        cells, line = [], 2
        for cell in notebook["cells"]:
            lines = re.split(r"\r\n?|\n", "".join(cell["source"]))
            cells.append(Cell(cell["cell_type"], line, lines))
            line += len(lines) + 1
        return cells
    except NotImplementedError as error:
        raise ValueError(error) from None
    except ValueError as error:
        raise ValueError(f"it is not valid JSON ({error}).") from None
    except (AttributeError, KeyError, TypeError):
        raise ValueError("it has no list of cells, each with a type and a source.") from None


def script_of(cells: list[Cell]) -> list[str]:
    script = []
    for kind, _, lines in cells:
        script.append("# %%\n" if kind == "code" else f"# %% [{kind}]\n")
        script += [f"{line}\n" if kind == "code" else f"# {line}\n" for line in lines]
    return script
