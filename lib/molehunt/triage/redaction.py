"""How each column is shown. Text that no rule vouches for is hidden, so a new column cannot leak."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from molehunt.triage.pseudonyms import Pseudonyms

# Text that molehunt wrote itself and that names nobody. An event's id is the way back to the site's logs.
PLAIN = {
    "events": {"source", "id", "activity"},
    "rejects": {"source"},
    "files": {"source", "signature"},
    "labels": {"source", "id"},
    "daily": {"fingerprint"},
    "user_days": {"fingerprint"},
    "checks": {"errors", "warnings", "volumes", "users"},
    "synthetic": {"method", "split"},
    "generators": {"method", "split", "inputs", "trials", "fidelity"},
    "models": {"id", "recipe", "fingerprint", "inputs", "versions", "metrics"},
    "scores": {"reasons", "model"},
    "alerts": {"id", "reasons", "status"},
    "actions": {"action"},
    "runs": {"command"},
}
RULES: dict[str, Callable[[Pseudonyms, str], str]] = {
    **dict.fromkeys(["user", "insider"], Pseudonyms.user),
    **dict.fromkeys(["name", "supervisor", "by"], Pseudonyms.name),
    **dict.fromkeys(["email", "sender", "recipients"], Pseudonyms.address),
    **dict.fromkeys(["file", "filename"], Pseudonyms.path),
    "pc": Pseudonyms.machine,
    "host": Pseudonyms.host,
    "reason": Pseudonyms.quotations,
}
# Not `erase`: its subject and value are hashes with no key, which a guessed name would match.
PLAIN_ACTIONS = ["verdict", "suppress", "watch", "reveal", "accept", "promote", "rollback"]


def redact(table: str, rows: pa.Table, names: Pseudonyms) -> pa.Table:
    if not names.enabled:
        return rows
    columns = {}
    for name in rows.column_names:
        values = rows[name].combine_chunks()
        hide = partial(RULES.get(name, Pseudonyms.text), names)
        if table == "actions" and name in ("subject", "value"):
            is_plain = pc.is_in(rows["action"], pa.array(PLAIN_ACTIONS))
            columns[name] = pc.if_else(is_plain, values, _hidden(values, hide))
        else:
            columns[name] = values if name in PLAIN.get(table, ()) else _hidden(values, hide)
    return pa.table(columns)


def _hidden(values: pa.Array, hide: Callable[[str], str]) -> pa.Array:
    kind = values.type
    if pa.types.is_primitive(kind):  # Numbers, times and booleans.
        return values
    if pa.types.is_list(kind):
        return pa.ListArray.from_arrays(values.offsets, _hidden(values.values, hide), mask=values.is_null())
    if pa.types.is_string(kind):
        coded = values.dictionary_encode()
        return pa.array(map(hide, coded.dictionary.to_pylist()), kind).take(coded.indices)
    return pa.nulls(len(values), kind)
