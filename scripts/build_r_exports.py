"""Write the R package's exports and help pages from the Python functions and their docstrings.

Run it after changing a public function, its docstring or its example in inst/examples. A test fails
while the files are out of date.
"""

import dataclasses
import inspect
import json
import re
import textwrap
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from docstrings import entries, sections

import pysepsis

ROOT = Path(__file__).parent.parent
NOTICE = "Written by scripts/build_r_exports.py from the Python source. Do not edit."
# An AnnData object cannot cross to R, which has save_anndata and read_cohort for its files.
PYTHON_ONLY = ("from_anndata", "to_anndata")
R_ONLY = ("as_cohort", "as_roc", "install_pysepsis")
GENERICS = r"as\.data\.frame|coef|plot|predict|print|subset|summary|\$|\$<-|\[\[?<-"
R_WORDS = {
    "None": "NULL",
    "True": "TRUE",
    "False": "FALSE",
    "DataFrame": "data frame",
    "Series": "named vector",
}


def public_functions() -> dict[str, Callable[..., Any]]:
    """Every public function, and the dataclasses that users build. Estimators and errors are Python's own."""
    public = {name: getattr(pysepsis, name) for name in sorted(pysepsis.__all__) if name not in PYTHON_ONLY}
    return {name: it for name, it in public.items() if inspect.isfunction(it) or dataclasses.is_dataclass(it)}


def r_value(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return R_WORDS[str(value)]
    if isinstance(value, tuple | list):
        return f"c({', '.join(map(r_value, value))})"
    return json.dumps(value) if isinstance(value, str | int | float) else "NULL"


def r_call(opening: str, function: Callable[..., Any], width: int) -> str:
    """The function's arguments as R declares them, wrapped between one argument and the next."""
    arguments = [
        name if parameter.default is parameter.empty else f"{name} = {r_value(parameter.default)}"
        for name, parameter in inspect.signature(function).parameters.items()
    ]
    unbroken = ", ".join(argument.replace(" ", "\0") for argument in arguments)
    wrapped = textwrap.wrap(unbroken, width, break_long_words=False, break_on_hyphens=False)
    if len(opening) + len(unbroken) > width:
        unbroken = "".join(f"\n    {line}" for line in wrapped)
    return f"{opening}({unbroken})".replace("\0", " ")


def rd(text: str) -> str:
    text = re.sub(r"\b(None|True|False|DataFrame|Series)\b(?! matrix)", lambda word: R_WORDS[word[0]], text)
    text = re.sub(r"([\\%{}])", r"\\\1", re.sub(r"`\.(?=[a-z_]{3,}`)", "`$", text))
    return re.sub(r"`+([^`]+)`+", r"\\code{\1}", text)


def help_page(name: str, function: Callable[..., Any]) -> str:
    text = sections(function)
    title = re.split(r"(?<=\.)\s", text[""], maxsplit=1)[0].rstrip(".")
    described = entries(text.get("Parameters", ""))
    documented = {argument.strip() for names in described for argument in names.split(",")}
    if odd := documented ^ set(inspect.signature(function).parameters):
        raise SystemExit(f"The docstring of {name} and its arguments differ in: {', '.join(sorted(odd))}")
    example = ROOT / "inst" / "examples" / f"{name}.R"
    parts = {
        "name": name,
        "alias": name,
        "encoding": "UTF-8",
        "title": rd(" ".join(title.split())),
        "description": rd(text[""]),
        "usage": r_call(name, function, 84).replace("%", r"\%"),
        "arguments": "\n".join(f"\\item{{{names}}}{{{rd(about)}}}" for names, about in described.items()),
        "value": rd(" ".join(entries(text.get("Returns", "")).values())),
        "details": rd(text.get("Notes", "")),
        "references": rd(re.sub(r"\.\. \[\d+\] ", "\n", text.get("References", ""))),
        "seealso": r"\link{pysepsis-package} for what R can pass and gets back.",
        "examples": re.sub(r"([\\%])", r"\\\1", example.read_text().strip()) if example.exists() else "",
    }
    blocks = (
        f"\\{tag}{{\n{body}\n}}" if "\n" in body else f"\\{tag}{{{body}}}"
        for tag, body in parts.items()
        if body
    )
    return "\n".join([f"% {NOTICE}", *blocks, ""])


def namespace(names: list[str]) -> str:
    source = "".join(file.read_text() for file in sorted((ROOT / "R").glob("*.R")))
    methods = re.findall(rf"^`?({GENERICS})\.(pysepsis_\w+)`? <- ", source, flags=re.MULTILINE)
    lines = [f"export({name})" for name in sorted([*names, *R_ONLY])]
    lines += [f'S3method("{generic}", {kind})' for generic, kind in sorted(methods)]
    return "\n".join([f"# {NOTICE}", *lines, "importFrom(stats, coef, predict)", ""])


def generated() -> dict[str, str]:
    """The text of each generated file, by its path."""
    functions = public_functions()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wrappers = [
        f'{r_call(f"{name} <- function", function, 100)} {{\n  forward("{name}")\n}}\n'
        for name, function in functions.items()
    ]
    return {
        "R/exports.R": "\n".join([f"# {NOTICE}\n", *wrappers]),
        "NAMESPACE": namespace(list(functions)),
        "inst/python/requirements.txt": "\n".join([*project["dependencies"], ""]),
        **{f"man/{name}.Rd": help_page(name, function) for name, function in functions.items()},
    }


if __name__ == "__main__":
    files = generated()
    for page in (ROOT / "man").glob("*.Rd"):
        if NOTICE in page.read_text():
            page.unlink()
    for path, contents in files.items():
        (ROOT / path).write_text(contents)
