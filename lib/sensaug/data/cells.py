"""Cells as numbers or as text: decimal marks, marks for a missing value, and status words."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sensaug.data.about import Notes
from sensaug.messages import InputError, listed

TEXT = pd.ArrowDtype(pa.string())
EMPTY_MARKS = ["", "na", "n/a", "#n/a", "nan", "null", "<na>", "nat", r"\n", "-", "?"]
NOT_A_READING = (
    r"none|nil|missing|n\.a\.|\.|\p{Pd}+|[+-]?inf(inity)?|#.*|bad.*|error|no data|i/o timeout|comm fail|shutdown|"
    r"scan off|pt created|calc failed|not connect(ed)?|(over|under) ?range"
)
NUMBER = {
    ".": r"[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)(e[+-]?\d+)?",
    ",": r"[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)(e[+-]?\d+)?",
}
WITH_UNIT = r"^(?P<number>[+-]?\d[\d.,]*) ?(?P<unit>[^\d\s.,:+-][^\s]*)$"


def as_text(cells: pd.Series) -> pd.Series:
    """Cells as trimmed text, missing where they are empty."""
    text = cells if cells.dtype == TEXT else cells.astype("string").astype(TEXT)
    text = text.str.strip()
    return text.mask(text.str.lower().isin(EMPTY_MARKS))


def as_levels(cells: pd.Series) -> pd.Series:
    """Cells as ordinary strings, with NaN where they are empty. The code 84 is '84' even if it came as 84.0."""
    text = _normalized(as_text(cells), "NFC").str.replace(r"^(-?\d+)[.,]0{1,2}$", r"\1", regex=True)
    return pd.Series(text.to_numpy(dtype=object, na_value=np.nan), index=cells.index, name=cells.name)


def fits(text: pd.Series, pattern: str) -> np.ndarray:
    return text.str.match(f"^(?:{pattern})$").to_numpy(dtype=bool, na_value=False)


def decimal_mark(cells: pd.Series) -> str | None:
    """The decimal mark that the cells prove: 1,5 proves the comma, and 1,500 proves nothing."""
    text = _tidy(as_text(cells))
    point, comma = fits(text, NUMBER["."]), fits(text, NUMBER[","])
    proven = [mark for mark, proof in [(".", point & ~comma), (",", comma & ~point)] if proof.any()]
    return proven[0] if len(proven) == 1 else None


def as_numbers(cells: pd.Series, decimal: str | None, source: str, notes: Notes) -> np.ndarray | None:
    """The column as floats, with NaN for every cell that is no reading. None if it is a column of text."""
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return _finite(cells.to_numpy(dtype=float, na_value=np.nan))
    if cells.dtype == TEXT and not (decimal == "," and cells.str.contains(".", regex=False).any()):
        with suppress(pa.ArrowInvalid):  # most columns are plain numbers, and this is many times faster
            return _finite(_cast(cells.str.replace(",", ".", regex=False) if decimal == "," else cells))

    written = as_text(cells)
    text = _tidy(written)
    filled = text.notna().to_numpy() & ~fits(text, NOT_A_READING)
    if filled.any() and fits(text, "true|false")[filled].all():
        return np.where(filled, fits(text, "true"), np.nan)
    is_number = fits(text, "|".join(NUMBER.values()))
    if not is_number.any() and filled.any():
        return _without_unit(written.where(filled), decimal, source, notes)
    words = filled & ~is_number
    if words.sum() > is_number.sum() and text[is_number].nunique() <= 2 * text[words].nunique():
        return None
    garbled = words & fits(text, r".*\d.*")
    if garbled.sum() > max(2, 0.05 * filled.sum()):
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


def _parse(text: pd.Series, decimal: str | None, source: str) -> np.ndarray:
    mark = decimal_mark(text) if decimal is None else decimal
    unsure = fits(text, ".*,.*") if mark is None else text.notna().to_numpy() & ~fits(text, NUMBER[mark])
    if unsure.any():
        row = int(unsure.argmax())
        cause = (
            "the comma may mark decimals or thousands" if mark is None else f"the decimal mark is {mark!r} elsewhere"
        )
        raise InputError(
            f"{source}, column {text.name!r}, row {text.index[row]}: {text.iloc[row]!r} is ambiguous, as {cause}. "
            "Set `decimal` to '.' or ',', and use that mark throughout the file."
        )
    thousands = "." if mark == "," else ","
    return _finite(_cast(text.str.replace(thousands, "", regex=False).str.replace(",", ".", regex=False)))


def _without_unit(text: pd.Series, decimal: str | None, source: str, notes: Notes) -> np.ndarray | None:
    """The numbers in cells such as '12.5 bar', if all carry the same unit."""
    if not fits(text.dropna(), WITH_UNIT).all():
        return None
    parts = text.str.extract(WITH_UNIT)
    if parts["unit"].nunique() > 1:
        return None
    unit = notes.units[str(text.name)] = parts["unit"].dropna().iloc[0]
    notes.add("A unit in every cell was taken off", f"{unit!r} in {text.name!r}")
    return _parse(parts["number"].rename(text.name), decimal, source)


def _tidy(text: pd.Series) -> pd.Series:
    """Numbers in plain digits, with any minus sign in front and nothing between the thousands but a mark."""
    text = _normalized(text, "NFKC").str.lower().str.strip("'\"")
    text = text.str.replace(r"^(?:\(([\d.,]+)\)|([\d.,]*\d)-)$", r"-\1\2", regex=True)
    text = text.str.replace("[\N{MINUS SIGN}\N{EN DASH}]", "-", regex=True)
    return text.str.replace("[ '\N{RIGHT SINGLE QUOTATION MARK}]" + r"(\d{3})\b", r"\1", regex=True)


def _normalized(text: pd.Series, form: str) -> pd.Series:
    return pd.Series(pd.array(pc.utf8_normalize(pa.array(text), form), dtype=TEXT), index=text.index, name=text.name)


def _cast(text: pd.Series) -> np.ndarray:
    return np.asarray(pc.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False))


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)
