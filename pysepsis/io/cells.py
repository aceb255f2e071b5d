"""Cells as people and spreadsheets write them: which columns are numbers, and how text stays text."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from pysepsis.errors import InputError

_MISSING_TEXT = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "#N/A")
# Among numbers these mean the same. Among text, "-" may be a negative culture and "Na" sodium.
MISSING = (*_MISSING_TEXT, "na", "NAN", "None", "#NUM!", "-", "–", ".")

_FIRST_CELLS = 500
_EXPONENT = r"(?:[eE][+-]?\d+)?"
# A leading zero marks an id such as 007, which would not survive as a number.
PLAIN_NUMBER = rf"[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+){_EXPONENT}|[+-]?(?i:inf)"
_COMMA_NUMBER = rf"[+-]?(?:(?:0|[1-9]\d*)(?:,\d*)?|,\d+){_EXPONENT}|[+-]?(?i:inf)"
_SPACE = "[ \u00a0\u202f'’]"
_WITH_POINT = rf"{PLAIN_NUMBER}|[+-]?[1-9]\d{{0,2}}(?:(?:,|{_SPACE})\d{{3}})+(?:\.\d+)?"
_WITH_COMMA = rf"{_COMMA_NUMBER}|[+-]?[1-9]\d{{0,2}}(?:(?:\.|{_SPACE})\d{{3}})+(?:,\d+)?"

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = re.compile(rf"(?!(?:{PLAIN_NUMBER}|[+-])$)'*[=+\-@\t\r]")
ESCAPED_FORMULA = r"^'('*[=+\-@\t\r])"


def escape_formula(cell: object) -> object:
    """A cell that a spreadsheet will show and not run. Our readers take the apostrophe off again."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def clean_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_trim_whitespace(column)
    is_escaped = pc.any(pc.starts_with(text, "'")).as_py()
    return pc.replace_substring_regex(text, ESCAPED_FORMULA, r"\1") if is_escaped else text


def type_columns(
    columns: dict[int, pa.ChunkedArray], *, has_points: bool, semicolons: bool, where: str
) -> dict[int, pa.ChunkedArray]:
    """Text columns as numbers where every cell is one, else as text. Missing cells become null.

    Whether "1,234" is one and a bit or over a thousand is decided once, by the table's other numbers
    (`has_points`: some already read have decimal points).
    """
    levels = {i: _levels(column) for i, column in columns.items()}
    texts = {i: with_nulls(clean_text(cells), _MISSING_TEXT) for i, (cells, _) in levels.items()}
    signed = {
        i: _signed(text)
        for i, text in texts.items()
        if _all_match(_signed(text[:_FIRST_CELLS]), f"{_WITH_POINT}|{_WITH_COMMA}")
    }
    point = {i for i, text in signed.items() if _all_match(text, _WITH_POINT)}
    comma = {i for i, text in signed.items() if _all_match(text, _WITH_COMMA)}
    if has_points or point - comma or comma - point:
        use_comma = not has_points and len(comma - point) > len(point - comma)
    else:
        use_comma = _settle([signed[i] for i in point], semicolons, where)
    for i in comma if use_comma else point:
        texts[i] = _numbers(signed[i], use_comma)
    return {i: texts[i] if codes is None else texts[i].take(codes) for i, (_, codes) in levels.items()}


def _levels(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray | None]:
    """The distinct cells of a long column that repeats itself, and each row's; or else all, and None."""
    if len(column) < 10 * _FIRST_CELLS or 2 * len(column[:_FIRST_CELLS].unique()) > _FIRST_CELLS:
        return column, None
    chunks = column.dictionary_encode().chunks
    return pa.chunked_array([chunks[-1].dictionary]), pa.chunked_array([chunk.indices for chunk in chunks])


def _signed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return with_nulls(pc.replace_substring(text, "−", "-"), MISSING)


def with_nulls(text: pa.ChunkedArray, missing: tuple[str, ...]) -> pa.ChunkedArray:
    absent = pc.is_in(text, pa.array(missing))
    return pc.if_else(absent, pa.scalar(None, text.type), text) if pc.any(absent).as_py() else text


def _all_match(text: pa.ChunkedArray, pattern: str) -> bool:
    return pc.all(pc.match_substring_regex(text, f"^(?:{pattern})$"), min_count=0).as_py()


def _settle(columns: list[pa.ChunkedArray], semicolons: bool, where: str) -> bool:
    """Whether the comma is the decimal mark, in a table whose every number reads both ways."""
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    commas, points = (cells.filter(pc.match_substring(cells, mark)) for mark in ",.")
    if len(commas) and semicolons and not len(points):
        return True
    bare = any(
        pc.any(pc.utf8_is_digit(c)).as_py() and pc.any(pc.match_substring(c, ".")).as_py() for c in columns
    )
    if len(commas) or (semicolons and bare):
        cell = (commas if len(commas) else points)[0].as_py()
        raise InputError(
            f"In {where}, {cell} could have a decimal mark or a thousands separator, and no other number "
            "settles it. Save the table with decimal points and no thousands separators."
        )
    return False


def _numbers(text: pa.ChunkedArray, decimal_comma: bool) -> pa.ChunkedArray:
    grouping = "\\." if decimal_comma else ","
    plain = pc.replace_substring(pc.replace_substring_regex(text, rf"^\+|{grouping}|{_SPACE}", ""), ",", ".")
    if not _all_match(plain, r"-?\d+"):
        return plain.cast(pa.float64())
    # A whole number of 16 digits or more is an id, and a float would round it.
    return plain.cast(pa.int64()) if _all_match(plain, r"-?\d{1,15}") else text
