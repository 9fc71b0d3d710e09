"""Keeping people who were erased from coming back. The lake knows them only by hashes."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from hashlib import sha256

import pyarrow as pa
import pyarrow.compute as pc

from molehunt.catalog.sources import sources

MAX_WORDS = 8  # In a name, an id or an address.
# How a person can appear in other people's rows, by the kind of column.
NAMED_AS = dict.fromkeys(["text", "words", "upper", "user", "host"], "mention") | {
    "address": "address",
    "addresses": "addresses",
}
WORD_STARTS = re.compile(r"(?<![^\W_])[^\W_]")
WORD_ENDS = re.compile(r"(?:[^\W_]|\$)(?![^\W_])")  # A machine's account ends in a dollar sign.


def tombstone(text: str) -> str:
    """Of an upper-case user id, or of a lower-case address or full name."""
    return sha256(text.encode()).hexdigest()


def naming_columns(table: str) -> dict[str, str]:
    """The columns in which a row can name someone other than its user, and how."""
    if table == "people":
        return {"supervisor": "name"}
    return {
        field.into or name: NAMED_AS[field.kind]
        for source in sources().values()
        for name, field in source.columns.items()
        if source.table == table and field.kind in NAMED_AS and (field.into or name) not in ("id", "user")
    }


class Erased:
    def __init__(self, erasures: Iterable[tuple[str, str | None]] = ()) -> None:
        """Takes the `subject` and `value` of each `erase` action."""
        self._hashes = {digest for subject, value in erasures for digest in (subject, *(value or "").split())}

    def is_any(self, *texts: str) -> bool:
        return bool(self._hashes) and any(tombstone(text) in self._hashes for text in texts)

    def remove_from(self, table: str, rows: pa.Table) -> pa.Table:
        """Drops their own rows, and hides them in other people's."""
        if not self._hashes:
            return rows
        if "user" in rows.column_names:
            rows = rows.filter(pc.invert(self._among(rows["user"])))
        hiders = {
            "mention": self._hide_mentions,
            "address": self._hide_address,
            "addresses": self._hide_list,
            "name": self._hide_name,
        }
        for name, how in naming_columns(table).items():
            if name in rows.column_names:
                hidden = hiders[how](rows[name].combine_chunks())
                rows = rows.set_column(rows.column_names.index(name), name, hidden)
        return rows

    def are_named_in(self, line: str) -> bool:
        return bool(self._hashes) and any(self._mentions(line))

    def _mentions(self, text: str) -> Iterator[tuple[int, int]]:
        """Where a run of whole words is one of their ids, names or addresses, as `erase` would find it."""
        ends = [end.end() for end in WORD_ENDS.finditer(text)]
        done = 0
        for word in WORD_STARTS.finditer(text):
            start = word.start()
            if start < done:
                continue
            first = bisect_right(ends, start)
            is_continued = text[:start].endswith((".", "_", "+", "-"))  # Then an address is someone else's.
            for end in reversed(ends[first : first + MAX_WORDS]):
                run = " ".join(text[start:end].split())
                if self.is_any(run.upper(), run.lower()) and not (is_continued and "@" in run):
                    yield start, (done := end)
                    break

    def _hide_mentions(self, texts: pa.Array) -> pa.Array:
        def hidden(text: str) -> str:
            for start, end in reversed(list(self._mentions(text))):
                text = f"{text[:start]}erased{text[end:]}"
            return text

        coded = texts.dictionary_encode()
        return pa.array(map(hidden, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)

    def _among(self, texts: pa.Array) -> pa.Array:
        gone = [text for text in texts.unique().drop_null().to_pylist() if self.is_any(text)]
        return pc.is_in(texts, pa.array(gone, pa.string()))

    def _hide_address(self, addresses: pa.Array) -> pa.Array:
        anonymous = pc.replace_substring_regex(addresses, r"^(?:.*@|[^@]+$)", "erased@", max_replacements=1)
        return pc.if_else(self._among(addresses), anonymous, addresses)

    def _hide_list(self, lists: pa.ListArray) -> pa.Array:
        return pa.ListArray.from_arrays(lists.offsets, self._hide_address(lists.values))

    def _hide_name(self, names: pa.Array) -> pa.Array:
        return pc.if_else(self._among(pc.utf8_lower(names)), None, names)
