"""What sensaug tells a user about their input: errors that stop a run, and findings that go into the report."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake in a user's files or parameters. The message names the cause and the way out."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback.
        return [f"InputError: {self}"]


@dataclass(frozen=True)
class Finding:
    """Something a reader should know about the data, and what to do about it."""

    text: str
    remedy: str = ""
    blocks_helps: bool = False


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt parameter, method or column, with the nearest name on offer."""
    by_folded = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    hint = f"Did you mean {by_folded[nearest[0]]!r}?" if nearest else f"Choose from: {listed(by_folded.values(), 20)}."
    return InputError(f"Unknown {kind} {name!r}. {hint}")


def listed(items: Iterable[object], most: int = 6) -> str:
    """Items as a short phrase: 'a, b and c', or 'a, b and 7 more'."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class DataWarning(UserWarning):
    """Something about new data that makes its predictions less sure."""
