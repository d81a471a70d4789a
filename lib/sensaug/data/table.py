"""The one way from sources to a table, for both studies and for new data.

Rows travel as two frames: `keys` says whose and when each row is, and `values` holds the readings.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from sensaug.data import labels, timeline
from sensaug.data.about import About, Notes, Schema, about
from sensaug.data.cells import as_text, name_and_unit
from sensaug.data.columns import choose_inputs, derived_from, read_column, row_counters, spellings, with_derived
from sensaug.data.dates import proven_date_order
from sensaug.data.files import WORKBOOKS, proven_decimal, read_cells
from sensaug.data.historian import apply_quality, hold_tags, widen
from sensaug.data.keys import ASSET_NAMES, as_index, is_own_table, join_keys, pop_keys
from sensaug.data.limits import check_shape
from sensaug.data.named import DATA_SETS, DataSet
from sensaug.data.names import find_column, find_columns, matching, matching_any
from sensaug.data.options import FileOptions, RecordingOptions, StreamOptions
from sensaug.data.repeats import count_once
from sensaug.data.roles import hold_out, joined_roles, name_recordings
from sensaug.data.sources import Source
from sensaug.data.times import pop_time_cells
from sensaug.data.values import check_like_training, learn_values, note_empty_cells
from sensaug.messages import InputError, counted, listed, unknown_name

# A table that a reader made has been through these already.
SPENT = dict.fromkeys(["tag", "value", "resample", "time", "date", "date_format", "time_unit", "asset", "recording"])


class Reader:
    """Reads the sources once. With a `schema` they are new data; without, their training rows settle one."""

    def __init__(
        self,
        sources: list[Source],
        options: RecordingOptions | StreamOptions,
        schema: Schema | None = None,
        *,
        causal: bool = True,
        labelled: bool = True,
    ) -> None:
        self.sources, self.new, self.labelled, self.notes = sources, schema is not None, labelled, Notes()
        self.schema = schema.model_copy(deep=True) if schema else Schema(reading=options.file_options(), inputs=[])
        self.schema.reading, self.schema.causal = options.file_options(), causal
        self.own = all(map(is_own_table, sources))
        self.options = options.model_copy(update=SPENT | {"derive": [], "quality": []}) if self.own else options
        self.stream = self.options if isinstance(self.options, StreamOptions) else None
        self.label = self.stream.label if self.stream else None
        self.training_files = sum(source.role == "train" for source in sources)
        self.time_name: str | None = None
        self.known_columns: list[str] = []

    def read(self, held_out: dict[str, list[str]] | None = None) -> pd.DataFrame:
        options, schema, notes = self.options, self.schema, self.notes
        keys, values = self._read_sources(held_out or {})
        keys, values, rows_before = self._arrange(keys, values)
        keys, values = self._hold_tags_and_code_label(keys, values)
        failed = values.filter(schema.targets if self.stream else []).gt(0).any(axis=1)
        keys["run"] = timeline.find_runs(keys, self._training(keys), failed, options, schema)
        if options.resample is not None:
            keys, values = timeline.resample(keys, values, options, schema)
        timeline.describe_times(keys, notes)
        if self.new:
            timeline.check_step(keys, schema, derives=bool(self._derived()))
        else:
            timeline.settle_step(keys, schema, notes)
        timeline.add_rates(values, self._derived().values(), keys, causal=schema.causal)
        if self.labelled:
            self._finish_targets(keys, values)

        names = [*schema.inputs, *(name for name in schema.targets if name in values)]
        table = pd.DataFrame({name: values[name].array for name in names}, as_index(keys), copy=False)
        training = 0 if self.new else int((keys["role"] == "train").sum())
        if training:
            learn_values(table.iloc[:training], schema, notes)
        if training < len(table):
            check_like_training(table.iloc[training:], schema, notes)
        note_empty_cells(table[schema.inputs], notes)
        self._about(names, rows_before).attach_to(table)
        return table

    def _arrange(self, keys: pd.DataFrame, values: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, int]]:
        """Each row once, in its recording and in time order."""
        joined = []
        if not self.own:
            each_file_alone = self.new and not self.stream
            by = ["role", "asset", "recording", *(["source"] if each_file_alone else [])]
            keys = count_once(keys, values, by, self.notes)
            joined = joined_roles(keys, values, self.options, strict=not self.new) if self.stream else []
        by_time = bool(self.stream) and self.options.order == "time"
        keys, rows_before = name_recordings(keys, self.sources, joined, self.options, by_time=by_time)
        keys = timeline.in_order(keys, self.options, self.notes)
        if not keys.index.equals(values.index):
            keys, values = keys.reset_index(drop=True), values.take(keys.index).reset_index(drop=True)
        return keys, values, rows_before

    def _training(self, keys: pd.DataFrame) -> np.ndarray:
        """The rows that settle what the schema does not say yet. An old model's schema says little."""
        return (keys["role"] == "train").to_numpy() | self.new

    def _derived(self) -> dict[str, str]:
        return derived_from([*self.schema.inputs, *self.schema.targets], self.options)

    def _read_sources(self, held_out: dict[str, list[str]]) -> tuple[pd.DataFrame, pd.DataFrame]:
        options, schema, notes = self.options, self.schema, self.notes
        tables: list[pd.DataFrame] = []
        for source in self.sources:
            tables.append(read_cells(source, options, notes, causal=schema.causal))
            check_shape("The data", sum(map(len, tables)), tables[0].shape[1])
        header = list(tables[0].columns)
        counters = [] if self.new or options.tag else row_counters(tables[0])
        decimals = [proven_decimal(cells) for cells in tables]
        times = [pop_time_cells(cells, options, one.name) for cells, one in zip(tables, self.sources, strict=True)]
        self.time_name = None if times[0] is None else str(times[0].name)
        hows = self._settle_notation(decimals, times)

        named = [self.label, getattr(options, "group", None), *(getattr(options, "targets", None) or [])]
        needed = [*filter(None, named), *schema.inputs, *schema.targets]
        keys, rows_before = [], np.cumsum([0, *map(len, tables)])
        for number, (source, how) in enumerate(zip(self.sources, hows, strict=True)):
            rows = pop_keys(tables[number], times.pop(0), needed, source, how, notes, new=self.new)
            first = number == 0 and not self.new
            tables[number] = apply_quality(tables[number], needed, how, schema, source.name, notes, first=first)
            if options.tag:
                tables[number], rows = widen(tables[number], rows, needed, how, source.name, notes)
            keys.append(rows.assign(before=rows_before[number]))
        hold_out(keys, held_out)
        if not self.new:
            self._choose_columns(tables[: self.training_files if options.tag else 1], header, counters)
        all_keys = join_keys(keys, strict=bool(self.stream))
        return all_keys, self._read_values(tables, hows, self._training(all_keys))

    def _settle_notation(self, decimals: list[str | None], times: list[pd.Series | None]) -> list[FileOptions]:
        """Each source's options, with the training files' date order, and their decimal mark unless it proves one."""
        options, schema = self.options, self.schema
        schema.decimal = schema.decimal or next(filter(None, decimals[: self.training_files]), None)
        if options.date_format is None:
            schema.date_order = schema.date_order or proven_date_order(times[: self.training_files])
        hows: list[FileOptions] = []
        for source, proven, cells in zip(self.sources, decimals, times, strict=True):
            in_workbook = isinstance(source.content, Path) and source.content.suffix.lower() in WORKBOOKS
            decimal = options.decimal or proven or (None if in_workbook else schema.decimal)
            order = options.date_format or schema.date_order or proven_date_order([cells])
            hows.append(options.model_copy(update={"decimal": decimal, "date_format": order}))
        return hows

    def _choose_columns(self, tables: list[pd.DataFrame], header: list[str], counters: list[str]) -> None:
        """The first file sets the columns, and in long format all training files do."""
        options, schema, source = self.options, self.schema, self.sources[0].name
        columns: list[str] = []
        for cells in tables:
            columns += cells.columns.difference(list(spellings(columns, cells.columns).values()), sort=False).tolist()
        available = with_derived(columns, options, source)
        if isinstance(options, RecordingOptions):
            schema.targets = find_columns(options.targets or [], available, source, "targets")
        else:
            schema.group = find_column(options.group, available, source, "group") if options.group else None
            schema.targets = [find_column(options.label, available, source, "label") if options.label else "failure"]
            schema.labelling = options.model_dump(
                include={"label", "failure", "event_time", "ignore_after", "run_to_failure"}
            )
            if not options.label and "failure" in available and not matching_any(options.exclude, ["failure"]):
                raise InputError(f"{source} has a column 'failure'. Name it under `label` or `exclude`.")
        group = [schema.group] if schema.group else []
        used = [name for name in header if name not in available]  # such as the time, the asset and quality flags
        inputs = choose_inputs(available, [*schema.targets, *group], used, options, source)
        wanted = matching_any([*(options.inputs or []), *options.trusted, *options.derive], inputs)
        counters = [name for name in counters if name in inputs and name not in wanted and len(inputs) > 1]
        for name in counters:
            self.notes.add("Row numbers are not inputs", repr(name), "To use one, list it under `trusted`.")
        schema.inputs = [name for name in [*inputs, *group] if name not in counters]
        self.known_columns = available
        for name in [] if options.asset or self.own else matching_any(ASSET_NAMES, inputs):
            remedy = "If so, set `asset` to it, so that no window spans two machines and the test withholds whole ones."
            self.notes.add("An input may say which machine a row is from", repr(name), remedy)

    def _read_values(self, tables: list[pd.DataFrame], hows: list[FileOptions], training: np.ndarray) -> pd.DataFrame:
        """The columns that the schema needs. Uses up the tables' cells to spare memory."""
        options, schema, derived = self.options, self.schema, self._derived()
        inputs = list(dict.fromkeys(derived.get(name, name) for name in schema.inputs))
        answers = schema.targets if self.labelled and (self.label or not self.stream) else []
        wanted = list(dict.fromkeys([*inputs, *(derived.get(name, name) for name in answers)]))
        unread, blanks = [], []
        for source in self.sources:
            cells = tables.pop(0)
            spelt = spellings(wanted, cells.columns)
            if self.label and answers:
                spelt |= dict(zip(answers, matching(self.label, cells.columns), strict=False))
            lacking = [name for name in (inputs if self.new else wanted) if name not in spelt]
            if lacking and not (options.tag and len(self.sources) > 1):
                nearest = unknown_name("column", lacking[0], cells.columns)
                raise InputError(f"{source.name} lacks {listed(map(repr, lacking))}, which the model needs. {nearest}")
            if not self.new and options.inputs is None:
                known = [*spelt.values(), *matching_any([*self.known_columns, *options.exclude], cells.columns)]
                for name in cells.columns.difference(known):
                    topic = f"Columns that {self.sources[0].name} lacks were left out"
                    self.notes.add(topic, f"{name!r} of {source.name}")
            unread.append({name: cells[written] for name, written in spelt.items()})
            blanks.append(pd.Series(np.nan, cells.index))
        del cells
        values = {}
        categories = [*matching_any(options.categorical, inputs), schema.group, *(answers if self.stream else [])]
        for name in (name for name in wanted if name in inputs or any(name in found for found in unread)):
            cells_of = [found.pop(name, blank.rename(name)) for found, blank in zip(unread, blanks, strict=True)]
            if self.own and self.stream and name in answers:
                values[name] = np.concatenate(cells_of).astype(float)
                continue
            parts = [(source.name, how, one) for source, how, one in zip(self.sources, hows, cells_of, strict=True)]
            values[name], column = read_column(
                name, parts, training, schema.columns.get(name), self.notes, as_categories=name in categories
            )
            schema.columns[name] = column
            if not self.stream and name in answers and column.type == "text":
                raise InputError(
                    f"The target {name!r} holds text, such as {as_text(cells_of[0]).dropna().iloc[0]!r}. "
                    "Targets must be numbers; to predict a failure label, use failure_study."
                )
        return pd.DataFrame(values, copy=False)

    def _hold_tags_and_code_label(self, keys: pd.DataFrame, values: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A historian logs a state when it changes, so its stamps add no rows."""
        options, schema = self.options, self.schema
        label = schema.targets[0] if self.label and schema.targets and schema.targets[0] in values else None
        is_row = pd.Series(True, keys.index)
        if options.tag:
            states = [name for name in (label, schema.group) if name]
            is_row = hold_tags(keys, values, states, options, schema, self.notes)
        if label and self.stream and not self.own:
            if not schema.failure_types:
                labels.settle_label(values[label][is_row & self._training(keys)], self.stream, schema, self.notes)
            values[label] = labels.coded(values[label], self.stream, schema, self.notes)
            values[label] = values[label] if is_row.all() else labels.onto_rows(values[label], is_row, keys)
        if is_row.all():
            return keys, values
        return keys[is_row].reset_index(drop=True), values[is_row].reset_index(drop=True)

    def _finish_targets(self, keys: pd.DataFrame, values: pd.DataFrame) -> None:
        stream, schema, notes = self.stream, self.schema, self.notes
        if stream and self.own:
            schema.failure_types = schema.failure_types or about(self.sources[0].content).schema.failure_types or ["1"]
        elif stream and (stream.events is not None or stream.run_to_failure):
            ends = stream.run_to_failure
            label = labels.last_rows(keys) if ends else labels.from_events(keys, stream, schema, notes)
            values[schema.targets[0]] = label
            schema.failure_types = schema.failure_types or ["end of life" if ends else "event"]
        if not (names := [name for name in schema.targets if name in values]):
            return
        filled = values[names].notna().groupby(keys["recording"], observed=True)
        if not stream and not self.new and len(empty := filled.any().stack().loc[lambda has: ~has]):
            recording, name = empty.index[0]
            raise InputError(f"{recording}: the target {name!r} has no values. Leave out the target or the file.")
        topic = f"Rows with an empty {'label' if stream else 'target'} are neither trained nor scored on"
        for recording, count in keys["recording"][values[names].isna().any(axis=1)].astype(str).value_counts().items():
            notes.add(topic, f"{count:,} in {recording}")
        if stream and stream.ignore_after and not self.own:
            failed = values[names[0]] > 0
            ignored = labels.downtime(failed, keys, stream.ignore_after)
            case = f"{counted(int(ignored.sum()), 'row')}, {(ignored & failed).sum():,} of them marked as failures"
            notes.add("Downtime after failures is neither trained nor scored on", case)
            values[names[0]] = values[names[0]].mask(ignored)

    def _about(self, names: list[str], rows_before: dict[str, int]) -> About:
        earlier = [about(source.content) for source in self.sources if not isinstance(source.content, Path)]
        data_sets = [DATA_SETS[source.data_set] for source in self.sources if source.data_set]
        origins: list[About | DataSet] = [*earlier, *data_sets]
        columns = {name: self.schema.columns[name] for name in names if name in self.schema.columns}
        units = {name: unit for one in earlier for name, unit in one.units.items()}
        units |= {name: one.unit for name, one in columns.items() if one.unit not in ("", name_and_unit(name)[1])}
        units |= {name: unit for pattern, unit in self.options.units.items() for name in matching(pattern, names)}
        for name, column in columns.items():
            column.unit = column.unit or units.get(name, "")
        return About(
            self.schema,
            self.notes.findings(),
            {source.name: source.checksum() for source in self.sources},
            " ".join(sorted({one.credit for one in origins} - {""})),
            any(one.simulated for one in origins),
            units,
            self.time_name,
            rows_before,
        )
