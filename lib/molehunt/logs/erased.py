"""Keeping people who were erased from coming back. The lake knows them only by hashes."""

import re
from collections.abc import Iterable
from hashlib import sha256

import pyarrow as pa
import pyarrow.compute as pc

MAX_NAME_WORDS = 6


def tombstone(text: str) -> str:
    """Of an upper-case user id, or of a lower-case address or full name."""
    return sha256(text.encode()).hexdigest()


class Erased:
    def __init__(self, erasures: Iterable[tuple[str, str | None]] = ()) -> None:
        """Takes the `subject` and `value` of each `erase` action."""
        self._hashes = {digest for subject, value in erasures for digest in (subject, *(value or "").split())}

    def is_any(self, *texts: str) -> bool:
        return bool(self._hashes) and any(tombstone(text) in self._hashes for text in texts)

    def remove_from(self, rows: pa.Table) -> pa.Table:
        """Drops their own rows, and hides them in other people's."""
        if not self._hashes:
            return rows
        if "user" in rows.column_names:
            rows = rows.filter(pc.invert(self._among(rows["user"])))
        hiders = {"sender": self._hide_address, "recipients": self._hide_list, "supervisor": self._hide_name}
        for name in hiders.keys() & rows.column_names:
            hidden = hiders[name](rows[name].combine_chunks())
            rows = rows.set_column(rows.column_names.index(name), name, hidden)
        return rows

    def are_named_in(self, line: str) -> bool:
        if not self._hashes:
            return False
        words = set(re.findall(r"\w+", line))
        for pattern in (r"[\w.$'+-]+", r"[\w.$'+@-]+", r"[^,;|\t\"/\\]+"):
            words.update(word.strip(" .'\r\n") for word in re.findall(pattern, line))
        for cell in re.split(r'[,;|\t"<>]', line):
            parts = cell.split()
            for size in range(2, MAX_NAME_WORDS + 1):
                words.update(" ".join(parts[at : at + size]) for at in range(len(parts) - size + 1))
        return self.is_any(*map(str.upper, words), *map(str.lower, words))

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
