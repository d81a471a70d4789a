"""Cells as numbers or as categories: decimal marks, units, marks for a missing value, and status words."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sensaug.data.about import Notes
from sensaug.data.names import folded
from sensaug.messages import InputError, listed

TEXT = pd.ArrowDtype(pa.string())
EMPTY_MARKS = ["", "na", "n/a", "#n/a", "nan", "null", "<na>", "nat", r"\n", "-", "?"]
STATUS = r"[+-]?inf(inity)?|#.*|bad.*|uncertain.*|no data|i/o timeout|comm fail|scan off|pt created|calc failed"
NOT_A_READING = STATUS + r"|none|nil|missing|n\.a\.|\.|\p{Pd}+|error|shutdown|not connect(ed)?|(over|under) ?range"
NUMBER = {
    ".": r"[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)(e[+-]?\d+)?",
    ",": r"[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)(e[+-]?\d+)?",
}
ANY_NUMBER = "|".join(NUMBER.values())
WITH_UNIT = r"^(?P<number>[+-]?\d[\d.,]*) ?(?P<unit>[^\d\s.,:+-][^\s]*)$"


def as_text(cells: pd.Series) -> pd.Series:
    """Cells as trimmed text, missing where they are empty."""
    text = cells if cells.dtype == TEXT else cells.astype("string").astype(TEXT)
    text = text.str.strip()
    return text.mask(text.str.lower().isin(EMPTY_MARKS))


def fits(text: pd.Series, pattern: str) -> np.ndarray:
    return text.str.match(f"^(?i:{pattern})$").to_numpy(dtype=bool, na_value=False)


def as_levels(cells: pd.Series, known: Iterable[str] = ()) -> pd.Series:
    """Cells as categories, spelt as in `known` or as they first occur. Letter case does not count, and 84.0 is 84."""
    codes, found = pd.factorize(cells)
    written = as_text(pd.Series(found)).str.replace(r"\x00", "", regex=True)
    written = written.str.replace(r"^(-?\d+)[.,]0{1,2}$", r"\1", regex=True)
    exact = set(known := list(known))
    # A spreadsheet drops the zeros of the code 010.
    spellings = {level.lstrip("0"): level for level in known if level.isdigit()}
    spellings |= {folded(level): level for level in known}
    levels = [
        level if level is None or level in exact else spellings.setdefault(folded(level), _composed(level))
        for level in written.to_numpy(dtype=object, na_value=None)
    ]
    merged, categories = pd.factorize(np.array([*levels, None], dtype=object))
    values = pd.Categorical.from_codes(merged[codes], pd.Index(categories, dtype=object))
    return pd.Series(values, cells.index, name=cells.name)


def decimal_mark(cells: pd.Series) -> str | None:
    """The decimal mark that the cells prove: 1,5 proves the comma, and 1,500 proves nothing."""
    text = _tidy(as_text(cells))
    point, comma = fits(text, NUMBER["."]), fits(text, NUMBER[","])
    proven = [mark for mark, proof in [(".", point & ~comma), (",", comma & ~point)] if proof.any()]
    return proven[0] if len(proven) == 1 else None


def plain_numbers(cells: pd.Series, decimal: str | None) -> np.ndarray | None:
    """The column as floats if it holds nothing but plain numbers, as most do. Many times faster than as_numbers."""
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return _finite(cells.to_numpy(dtype=float, na_value=np.nan))
    if cells.dtype == TEXT and not (decimal == "," and cells.str.contains(".", regex=False).any()):
        with suppress(pa.ArrowInvalid):
            return _cast(cells.str.replace(",", ".", regex=False) if decimal == "," else cells)
    return None


def holds_text(cells: pd.Series) -> bool:
    """Whether a column is categories, rather than readings with some words among them."""
    counts = as_text(cells).value_counts()
    text, rows = _tidy(pd.Series(counts.index, dtype=TEXT)), counts.to_numpy(dtype=int)
    is_number = fits(text, ANY_NUMBER + "|true|false")
    words = ~is_number & ~fits(text, NOT_A_READING)
    if words.any() and is_number.sum() <= 20 and fits(text[words], WITH_UNIT).all():
        # 12.5 bar is a reading, but 430F is a grade.
        one_unit = text[words].str.extract(WITH_UNIT)["unit"].nunique() == 1
        look_measured = words.sum() > 5 or fits(text[words], r".*[ .,%°].*").all()
        return not (words.sum() > 20 or (one_unit and look_measured))
    mostly_words = rows[words].sum() >= max(rows[is_number].sum(), 1)
    return bool(mostly_words and is_number.sum() <= 2 * words.sum())


def as_numbers(cells: pd.Series, decimal: str | None, source: str, notes: Notes) -> np.ndarray:
    """The column as floats, with NaN for every cell that is no reading."""
    written = as_text(cells)
    text = _tidy(written)
    text = text.mask(fits(text, "true"), "1").mask(fits(text, "false"), "0")
    is_number = fits(text, ANY_NUMBER)
    words = text.notna().to_numpy() & ~is_number & ~fits(text, NOT_A_READING)
    with_unit = words & fits(written, WITH_UNIT)
    if with_unit.sum() > is_number.sum():
        parts = written.where(with_unit).str.extract(WITH_UNIT)
        unit, *others = parts["unit"].dropna().unique()
        if others:
            mixes = f"{source}, column {cells.name!r} mixes {unit!r} and {others[0]!r}"
            raise InputError(f"{mixes}. Use one unit, or list the column under `categorical`.")
        notes.units[source][str(cells.name)] = unit
        notes.add("A unit in every cell was taken off", f"{unit!r} in {cells.name!r}")
        text, is_number, words = text.mask(with_unit, parts["number"]), is_number | with_unit, words & ~with_unit
    garbled = words if not is_number.any() else words & fits(text, r".*\d.*")
    if garbled.sum() > max(2, 0.05 * (words | is_number).sum()):
        raise InputError(
            f"{source}, column {cells.name!r}: {garbled.sum():,} cells are not plain numbers, such as "
            f"{written[garbled].iloc[0]!r} in row {written.index[garbled][0]}. Correct them, or list the column under "
            "`categorical` or `exclude`."
        )
    if len(status := written[written.notna().to_numpy() & ~is_number]):
        notes.add(
            "Words among numbers were read as empty cells",
            f"{len(status):,} in {cells.name!r} of {source} ({listed(map(repr, status.unique()), 3)})",
            "If such a column holds codes, list it under `categorical`.",
        )
    return _parse(text.where(is_number), decimal, source)


def name_and_unit(header: str, *, in_parentheses: bool = False) -> tuple[str, str]:
    """Parentheses count only on request, as they also tell sensors apart.

    >>> name_and_unit("p [kPa]"), name_and_unit("p (inlet)")
    (('p', 'kPa'), ('p (inlet)', ''))
    """
    written = header.replace("(", "[").replace(")", "]") if in_parentheses else header
    parts = re.fullmatch(r"(.+?) ?\[([^\[\]]+)\]", written)
    return (header[: len(parts[1])], parts[2].strip()) if parts else (header, "")


def _parse(text: pd.Series, decimal: str | None, source: str) -> np.ndarray:
    mark = decimal or decimal_mark(text)
    unsure = fits(text, ".*,.*") if mark is None else text.notna().to_numpy() & ~fits(text, NUMBER[mark])
    if unsure.any():
        cause = f"the decimal mark is {mark!r} elsewhere" if mark else "the comma may mark decimals or thousands"
        raise InputError(
            f"{source}, column {text.name!r}, row {text.index[unsure][0]}: {text[unsure].iloc[0]!r} is ambiguous, as "
            f"{cause}. Set `decimal` to '.' or ',', and use that mark throughout the file."
        )
    thousands = "." if mark == "," else ","
    return _cast(text.str.replace(thousands, "", regex=False).str.replace(",", ".", regex=False))


def _tidy(text: pd.Series) -> pd.Series:
    """Numbers in plain digits, with any minus sign in front and nothing between the thousands but a mark."""
    text = pd.Series(pd.array(pc.utf8_normalize(pa.array(text), "NFKC"), dtype=TEXT), text.index, name=text.name)
    text = text.str.strip("'\"").str.replace(r"^(?:\(([\d.,]+)\)|([\d.,]*\d)-)$", r"-\1\2", regex=True)
    text = text.str.replace("[\N{MINUS SIGN}\N{EN DASH}]", "-", regex=True)
    return text.str.replace("[ '\N{RIGHT SINGLE QUOTATION MARK}]" + r"(\d{3})\b", r"\1", regex=True)


def _composed(level: str) -> str:
    return unicodedata.normalize("NFC", level)


def _cast(text: pd.Series) -> np.ndarray:
    return _finite(pc.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False))


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)
