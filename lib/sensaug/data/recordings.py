"""Recordings for a regression study, and new data for a saved model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.about import About, Notes
from sensaug.data.cells import as_levels
from sensaug.data.columns import (
    RATES,
    agree_on_types,
    choose_inputs,
    derived_columns,
    describe_inputs,
    is_text,
    note_extra_columns,
    stored_columns,
)
from sensaug.data.limits import check_shape
from sensaug.data.long_format import widen
from sensaug.data.named import PREFIX
from sensaug.data.names import find_column, find_columns, matching, matching_any
from sensaug.data.options import FileOptions, RecordingOptions
from sensaug.data.overlap import check_overlap
from sensaug.data.sheets import Sheet, read_sheet, read_values, split_positions
from sensaug.data.sources import Source, find_sources, tell_apart
from sensaug.data.timeline import arrange
from sensaug.messages import InputError, listed, unknown_name

ROLES = ["train", "validation", "test"]


@dataclass(frozen=True)
class Recording:
    """Inputs, then targets, in time order.

    Gap-free runs begin at the positions in `starts`. `rows` holds each row's position in its source.
    """

    name: str
    part: str
    table: pd.DataFrame
    starts: np.ndarray
    rows: np.ndarray
    step_seconds: float | None = None  # set for new data, to compare with the training data's


@dataclass(frozen=True)
class Recordings:
    """The recordings of a study by role. `validation` and `test` may be empty."""

    train: list[Recording]
    validation: list[Recording]
    test: list[Recording]
    inputs: list[str]
    targets: list[str]
    step_seconds: float | None
    about: About


@dataclass(frozen=True)
class _Piece:
    """One recording before it is put in order. `value` is its value in the `recording` column."""

    sheet: Sheet
    role: str
    value: str | None
    part: str | None


def load_recordings(options: RecordingOptions, *, causal: bool = False) -> Recordings:
    """Read and check the recordings. With `causal`, derived columns look backward only."""
    if options.train is None or not options.targets:
        raise InputError("Set `train` to your recordings and `targets` to the columns to predict.")
    notes = Notes()
    sources, held_out = _sources_by_role(options)
    part_column = options.part if isinstance(options.part, str) else None
    pieces: list[_Piece] = []
    for role, source in sources:
        sheet = widen(read_sheet(source, options, notes, causal=causal), options, [part_column], notes)
        if not pieces:
            derived = derived_columns(sheet, options)
            available = [*sheet.table.columns, *derived]
            inputs, targets = _choose_columns(available, options, sheet.name)
            stored = stored_columns(inputs + targets, derived)
        note_extra_columns(sheet, sources[0][1].name, available, options, notes)
        pieces += _cut(sheet, source, role, stored, options, notes, prefixed=len(sources) > 1)
        check_shape("The data", sum(len(piece.sheet.rows) for piece in pieces), len(stored))
    pieces = _hold_out(pieces, held_out)
    agree_on_types([piece.sheet for piece in pieces], options)

    by_role: dict[str, list[Recording]] = {role: [] for role in ROLES}
    steps = {}
    for piece, part in zip(pieces, _parts(pieces, options), strict=True):
        timeline = arrange(piece.sheet, options, derived, notes, causal=causal, outputs=targets)
        recording = Recording(piece.sheet.name, part, timeline.table[inputs + targets], timeline.starts, timeline.rows)
        _check_targets(recording, targets, notes)
        by_role[piece.role].append(recording)
        if timeline.step_seconds is not None:
            steps[recording.name] = timeline.step_seconds
    check_overlap({role: [(one.name, one.table) for one in by_role[role]] for role in ROLES}, notes)
    describe_inputs([one.table for role in ROLES for one in by_role[role]], inputs, options, notes)
    step = _common_step(steps, notes)
    return Recordings(by_role["train"], by_role["validation"], by_role["test"], inputs, targets, step, notes.about())


def load_inputs(source: Any, options: FileOptions, inputs: list[str], *, causal: bool) -> list[Recording]:
    """Read new data as the training data was read. It needs the `inputs`, but no target or label."""
    notes, recordings = Notes(), []
    # Rates that the model was trained on are derived again; `derive` may also name columns that it never used.
    derived = {
        name: name.removesuffix(f"_{rate}")
        for name in inputs
        for rate in RATES
        if name.endswith(f"_{rate}") and matching_any(options.derive, [name.removesuffix(f"_{rate}")])
    }
    sources = find_sources(source, "data")
    for one in sources:
        sheet = widen(read_sheet(one, options, notes, causal=causal), options, [*inputs], notes)
        stored = stored_columns(inputs, derived)
        if missing := [name for name in stored if not matching(name, sheet.table.columns)]:
            nearest = unknown_name("column", missing[0], sheet.table.columns)
            raise InputError(f"{sheet.name} lacks {listed(map(repr, missing))}, which the model needs. {nearest}")
        splits = options.recording is not None and bool(matching(options.recording, sheet.table.columns))
        reading = options if splits else options.model_copy(update={"recording": None})
        for piece in _cut(sheet, one, "data", stored, reading.file_options(), notes, prefixed=len(sources) > 1):
            timeline = arrange(piece.sheet, options, derived, notes, causal=causal)
            name = piece.sheet.name
            recordings.append(
                Recording(
                    name,
                    piece.part or name,
                    timeline.table[inputs],
                    timeline.starts,
                    timeline.rows,
                    timeline.step_seconds,
                )
            )
    return recordings


def _sources_by_role(options: RecordingOptions) -> tuple[list[tuple[str, Source]], dict[str, list[str]]]:
    """The sources with their roles, and the values of the `recording` column that are named in place of files."""
    roles, sources, held_out = [], [], {}
    for role in ROLES:
        given = getattr(options, role)
        if role != "train" and options.recording and isinstance(given, list):
            held_out[role] = [item for item in given if _is_value(item)]
            given = [item for item in given if not _is_value(item)]
        found = find_sources(given, role)
        roles += [role] * len(found)
        sources += found
    if "train" not in roles:
        raise InputError("`train` is empty. Name at least one recording.")
    return list(zip(roles, tell_apart(sources), strict=True)), held_out


def _is_value(item: Any) -> bool:
    if not isinstance(item, str) or item.startswith(PREFIX):
        return False
    try:
        return not find_sources(item, "test")
    except InputError:
        return True


def _choose_columns(available: list[str], options: RecordingOptions, source: str) -> tuple[list[str], list[str]]:
    targets = find_columns(options.targets or [], available, source, "targets")
    keys = {"recording": options.recording, "part": options.part}
    taken = [find_column(name, available, source, key) for key, name in keys.items() if isinstance(name, str)]
    return choose_inputs(available, targets + taken, options, source), targets


def _cut(
    sheet: Sheet, source: Source, role: str, stored: list[str], options: FileOptions, notes: Notes, *, prefixed: bool
) -> list[_Piece]:
    """The sheet's values, cut into recordings."""
    part = getattr(options, "part", None)
    parts = as_levels(sheet.column(part, "part")) if isinstance(part, str) else None
    if options.recording is None:
        named_part = _only_part(parts, sheet.name) if parts is not None else source.part
        return [_Piece(read_values(sheet, stored, options, notes), role, None, named_part)]
    positions = split_positions(sheet, options.recording)
    sheet, pieces = read_values(sheet, stored, options, notes), []
    for value, rows in positions.items():
        name = f"{sheet.name}:{value}" if prefixed else value
        named_part = _only_part(parts.iloc[rows], name) if parts is not None else None
        pieces.append(_Piece(replace(sheet.take(rows), name=name), role, value, named_part))
    return pieces


def _only_part(parts: pd.Series, recording: str) -> str:
    found = parts.dropna().unique()
    if len(found) != 1:
        raise InputError(
            f"{recording}: the `part` column {parts.name!r} must hold one value per recording, but holds "
            f"{listed(found) or 'none'}. To split the file, set `recording`."
        )
    return str(found[0])


def _hold_out(pieces: list[_Piece], held_out: dict[str, list[str]]) -> list[_Piece]:
    values = [piece.value for piece in pieces if piece.role == "train" and piece.value is not None]
    role_of: dict[str | None, str] = {}
    for role, patterns in held_out.items():
        for pattern in patterns:
            if not (found := matching(pattern, values)):
                raise InputError(f"`{role}`: {unknown_name('file or recording', pattern, values)}")
            for value in found:
                if role_of.setdefault(value, role) != role:
                    raise InputError(f"Recording {value} is under both `validation` and `test`. Keep it under one.")
    pieces = [replace(p, role=role_of.get(p.value, "train")) if p.role == "train" else p for p in pieces]
    if not any(piece.role == "train" for piece in pieces):
        raise InputError("`validation` and `test` take every recording, which leaves none to train on.")
    return pieces


def _parts(pieces: list[_Piece], options: RecordingOptions) -> list[str]:
    aliases = [{piece.sheet.name, Path(piece.sheet.name).stem, piece.value or piece.sheet.name} for piece in pieces]
    assigned: dict[int, str] = {}
    for part, patterns in options.part.items() if isinstance(options.part, dict) else []:
        for pattern in patterns:
            known = sorted(set().union(*aliases))
            if not (found := set(matching(pattern, known) or matching(Path(pattern).name, known))):
                raise InputError(f"`part`: {unknown_name('recording', pattern, known)}")
            for number in (number for number, names in enumerate(aliases) if names & found):
                if assigned.setdefault(number, part) != part:
                    raise InputError(f"`part` puts {pieces[number].sheet.name} in both {assigned[number]} and {part}.")
    return [assigned.get(number) or piece.part or piece.sheet.name for number, piece in enumerate(pieces)]


def _check_targets(recording: Recording, targets: list[str], notes: Notes) -> None:
    for name in targets:
        values = recording.table[name]
        if values.isna().all():
            raise InputError(f"{recording.name}: the target {name!r} has no values. Leave out the target or the file.")
        if is_text(values):
            raise InputError(
                f"{recording.name}: the target {name!r} holds text, such as {values.dropna().iloc[0]!r}. "
                "Targets must be numbers; to predict a failure label, use failure_study."
            )
    if empty := int(recording.table[targets].isna().any(axis=1).sum()):
        notes.add("Rows with an empty target are neither trained nor scored on", f"{empty:,} in {recording.name}")


def _common_step(steps: dict[str, float], notes: Notes) -> float | None:
    if not steps:
        return None
    fastest, slowest = min(steps, key=steps.__getitem__), max(steps, key=steps.__getitem__)
    if steps[slowest] > 1.25 * steps[fastest]:
        case = f"a step is {steps[fastest]:g} s in {fastest} but {steps[slowest]:g} s in {slowest}"
        notes.add("Recordings are sampled at different rates", case, "Set `resample` to one step for all.")
    # The first recording is a training one, so test data has no say.
    return next(iter(steps.values()))
