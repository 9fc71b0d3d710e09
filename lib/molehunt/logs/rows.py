"""A block's strings to a table's rows, with the reason for each that cannot be one."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from molehunt.catalog.sources import Field
from molehunt.logs import values
from molehunt.logs.header import Layout, plain
from molehunt.logs.sentiment import sentiment
from molehunt.logs.times import parse_times
from molehunt.settings import Settings

Convert = Callable[[pa.Array], pa.Array]

# These repeat so much that it pays to convert each distinct value once.
REPETITIVE: dict[str, Convert] = {
    "words": values.words,
    "upper": values.upper,
    "user": values.user,
    "host": values.host,
    "address": values.address,
    "flag": values.flag,
    "integer": values.integer,
    "number": values.number,
    "count": values.count,
}
EXPECTED = {
    "time": "a date with a time of day",
    "user": "a user id",
    "activity": "known (map it in logs.activities.{source})",
    "flag": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "count": "a count or a list",
}


class RowMaker:
    def __init__(self, layout: Layout, settings: Settings) -> None:
        self._layout = layout
        self._source = source = layout.source
        self._max_recipients = settings.logs.max_recipients
        day_first = settings.logs.date_order == "day-first"
        self._times = partial(parse_times, day_first=day_first, zone=settings.site.timezone.key)
        words = {word: ours for ours, others in source.activities.items() for word in (ours, *others)}
        words |= settings.logs.activities.get(source.name, {})
        self._activities = {plain(word): ours.lower() for word, ours in words.items()}
        self._repetitive = REPETITIVE | {"activity": self._activity}

    def make(self, fields: pa.Table) -> tuple[pa.Table, dict[int, str]]:
        """A row for each record, and what is wrong with those that must not be kept."""
        columns: dict[str, pa.Array] = {}
        lists: dict[str, list[pa.Array]] = {}
        faults: dict[int, str] = {}
        for name, field in self._source.columns.items():
            texts = self._texts(fields, name, field)
            if texts is None:
                continue
            if field.kind == "content":
                columns |= {"sentiment": sentiment(texts), "length": pc.utf8_length(texts)}
            elif field.kind == "addresses":
                lists.setdefault(field.into or name, []).append(texts.fill_null(""))
                if field.counted:
                    columns[name] = values.addresses(texts).value_lengths()
            else:
                columns[field.into or name] = converted = self._convert(texts, field.kind)
                faults = self._faults(name, field, texts, converted) | faults
        for name, parts in lists.items():
            columns[name] = values.addresses(pc.binary_join_element_wise(*parts, ";"))
            crowded = _where(pc.greater(columns[name].value_lengths(), self._max_recipients))
            reason = f"it has more than logs.max_recipients ({self._max_recipients:,}) {name}"
            faults = dict.fromkeys(crowded, reason) | faults
        if self._source.table == "events":
            columns["source"] = pa.repeat(self._source.name, len(fields))
            columns["day"] = columns["time"].cast(pa.date32())
        if self._layout.month:
            columns["month"] = pa.repeat(self._layout.month, len(fields))
        return pa.table(columns), faults

    def _texts(self, fields: pa.Table, name: str, field: Field) -> pa.Array | None:
        if name in fields.column_names:
            column = fields[name]
            return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        if name == "id":
            return _made_up_ids(fields)
        if field.default is None or field.unless in fields.column_names:
            return None
        return pa.repeat(field.default, len(fields))

    def _convert(self, texts: pa.Array, kind: str) -> pa.Array:
        if kind == "text":
            return values.trimmed(texts)
        if kind == "time":
            return self._times(values.trimmed(texts))
        distinct = (values.site(texts) if kind == "host" else texts).dictionary_encode(null_encoding="encode")
        words = values.trimmed(distinct.dictionary)
        return self._repetitive[kind](words.fill_null("0") if kind == "count" else words).take(
            distinct.indices
        )

    def _activity(self, words: pa.Array) -> pa.Array:
        return pa.array([self._activities.get(plain(word or "")) for word in words.to_pylist()], pa.string())

    def _faults(self, name: str, field: Field, texts: pa.Array, converted: pa.Array) -> dict[int, str]:
        needed = field.need == "value" or field.kind == "activity"
        if not converted.null_count or not (needed or field.kind in EXPECTED):
            return {}
        texts = values.trimmed(texts)
        bad = converted.is_null() if needed else pc.and_(converted.is_null(), texts.is_valid())
        expected = EXPECTED.get(field.kind, "").format(source=self._source.name)
        return {
            at: f"its {name} {text[:40]!r} is not {expected}" if text else f"it has no {name}"
            for at, text in zip(_where(bad), texts.filter(bad).to_pylist(), strict=True)
        }


def _where(mask: pa.Array) -> list[int]:
    return np.flatnonzero(mask.to_numpy(zero_copy_only=False)).tolist()


def _made_up_ids(fields: pa.Table) -> pa.Array:
    """For an export with no ids: the same fields always give the same one."""
    joined = pc.binary_join_element_wise(*fields.columns, "\0", null_handling="replace").cast(pa.binary())
    return pa.array([sha256(record).hexdigest()[:20] for record in joined.to_pylist()], pa.string())
