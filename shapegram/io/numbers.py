"""Numbers as people and old programs write them."""

import re
from collections.abc import Sequence

import numpy as np

from shapegram.errors import InputError

MISSING = {"", "na", "nan", "n/a", "#n/a", "null", "none", "?", ".", "-"}
SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
NUMBER = re.compile(
    r"[-+−]?(?:\d[\d.,'’\u00a0\u202f\uff0e]*\d|\d{1,3}(?: \d{3})+(?:[.,]\d+)?|\d[.]?|[.,]\d+)(?:[eE][-+]?\d+)?"
)
# A minus sign straight after a digit starts the next fixed-width number. After an "e" it does not.
RUN_TOGETHER = re.compile(r"(?<=[\d.])-(?=[\d.])")
TIDY = str.maketrans({"−": "-", "'": None, "’": None, "\u00a0": None, "\u202f": None, " ": None, "\uff0e": "."})


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_blank(cell: str) -> bool:
    """Of text. R writes NA for no value, whereas "none" may well be one."""
    return (is_missing(cell) and cell.lower() != "none") or SHEET_ERROR.fullmatch(cell) is not None


def words(text: str) -> list[str]:
    """The values in free-form text, where a comma is a decimal mark unless the numbers have points."""
    text = text.replace("−", "-").replace(";", " ")
    if "," in text:
        between = "." in text or ", " in text or not re.search(r"\S[ \t]+\S", text)
        text = text.replace(",", " " if between else ".")
    return (RUN_TOGETHER.sub(" -", text) if "-" in text else text).split()


def strict_numbers(values: Sequence[str]) -> np.ndarray:
    """The values, with NaN for a missing one. Any other word is an error."""
    numbers = _floats(values)
    for index in np.flatnonzero(np.isnan(numbers)).tolist():
        if not is_missing(values[index]):
            raise InputError(f"{values[index][:40]!r} is not a number")
    return numbers


def cell_numbers(cells: Sequence[str], decimal: str) -> np.ndarray:
    """Cells of a table, which share one decimal mark. Whatever is not a number is NaN."""
    if decimal != "comma":
        try:
            return np.array(cells, float)
        except ValueError:
            pass
    tidy = [cell.translate(TIDY) if is_number(cell) else "nan" for cell in map(str.strip, cells)]
    if decimal == "comma" or (decimal == "auto" and _has_decimal_commas(tidy)):
        return _floats([_with_point(cell) for cell in tidy])
    return _floats([cell if re.search(r",(?!\d{3}(?!\d))", cell) else cell.replace(",", "") for cell in tidy])


def _with_point(cell: str) -> str:
    grouped = "," in cell or re.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+", cell)
    return cell.replace(".", "").replace(",", ".") if grouped else cell


def _has_decimal_commas(cells: Sequence[str]) -> bool:
    text = " ".join(cells)
    if "," not in text:
        return False
    if re.search(r",(?!\d{3}(?!\d))|\.\d{3},|\d{4},|(?<![\d,])0?,", text):
        return True
    if "." in text or re.search(r",\d{3},", text):
        return False
    if all("," in cell or cell in ("0", "nan") for cell in cells):
        return True
    example = next(cell for cell in cells if "," in cell)
    raise InputError(f"the comma in {example!r} may mark decimals or thousands; set decimal=comma or decimal=point")


def _floats(values: Sequence[str]) -> np.ndarray:
    try:
        return np.array(values, float)
    except ValueError:
        return np.array([_float(value) for value in values])


def _float(value: str) -> float:
    try:
        return float(value)
    except ValueError:
        return np.nan
