"""Matching the names a user typed to the names in their data."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from sensaug.messages import InputError, unknown_name


@lru_cache(maxsize=20_000, typed=True)
def folded(name: Hashable) -> str:
    """A name without its differences in letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def matching(pattern: str, known: Iterable[str]) -> list[str]:
    """The names that a name or pattern stands for. A literal name wins, so 'force [N]' is not a pattern."""
    names, wanted = list(known), folded(pattern)
    if pattern in names:
        return [pattern]
    literal = [name for name in names if folded(name) == wanted]
    return literal or [name for name in names if fnmatchcase(folded(name), wanted)]


def matching_any(patterns: Iterable[str], known: Iterable[str]) -> list[str]:
    names = list(known)
    return list(dict.fromkeys(name for pattern in patterns for name in matching(pattern, names)))


def find_columns(patterns: Iterable[str], known: Iterable[str], source: str, parameter: str) -> list[str]:
    """Like matching_any, but every pattern must match something."""
    names, found = list(known), []
    for pattern in patterns:
        if not (matches := matching(pattern, names)):
            raise InputError(f"{source}, `{parameter}`: {unknown_name('column', pattern, names)}{_hint(names)}")
        found += matches
    return list(dict.fromkeys(found))


def find_column(name: str, known: Iterable[str], source: str, parameter: str) -> str:
    first, *others = find_columns([name], known, source, parameter)
    if others:
        raise InputError(f"{source}, `{parameter}`: {name!r} fits both {first!r} and {others[0]!r}. Name one exactly.")
    return first


def _hint(names: list[str]) -> str:
    if len(names) == 1 or any(re.search(r"[;\t|]", name) for name in names):
        return " If the columns were not told apart, set `delimiter` or `header_row`."
    return ""
