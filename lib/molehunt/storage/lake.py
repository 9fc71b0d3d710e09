"""The lake: a folder of Delta tables, one commit a write, and no lock to clear."""

import fcntl
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from datetime import date
from pathlib import Path
from typing import Any, TypeAlias, TypeVar
from uuid import uuid4

import delta.exceptions
import pandas as pd
import pyarrow as pa
from delta.tables import DeltaTable
from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame, DataFrameWriter, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from molehunt.catalog.tables import tables
from molehunt.days import is_one_of
from molehunt.errors import InputError, MolehuntError
from molehunt.storage.files import Location

FORMAT_VERSION = 1
# Every exception that Delta exports is a lost race, but in Python they share no base class.
DELTA_CONFLICTS = tuple(getattr(delta.exceptions, name) for name in delta.exceptions.__all__)
LOG_FILE = re.compile(r"\.?(\d{20})\.")
LAST_COMMIT = "spark.databricks.delta.lastCommitVersionInSession"

T = TypeVar("T")
Rows: TypeAlias = DataFrame | pd.DataFrame | Iterable[Mapping[str, Any]]


class ConflictError(MolehuntError):
    def __init__(self, table: str) -> None:
        super().__init__(
            f"Another run changed {table} while this one was working. Nothing is lost: "
            "run this again when the other has ended."
        )


class Lake:
    """One command's view of the lake.

    It notes each table's version when it first looks at it, and a write succeeds only if nobody else
    has written that table since. So two runs at once cannot both add the same rows.
    """

    def __init__(self, spark: SparkSession, uri: str) -> None:
        self.spark = spark
        self.root = Location(spark, uri)
        if self.root.is_file():
            raise InputError(f"The lake must be a folder, and {self.root} is a file.")
        self._versions: dict[str, int] = {}
        self._answers: dict[str, dict[Callable, Any]] = {}
        self._signature = uuid4().hex
        self._last_commit: tuple[str, int] | None = None
        self._manifest = self.root / "molehunt.json"
        self.properties = self._stored_properties()

    def set_properties(self, **changes: Any) -> None:
        """Keeps those that another run has set meanwhile."""
        self.properties = {"format": FORMAT_VERSION, **self._stored_properties(), **changes}
        try:
            self._manifest.write_bytes(json.dumps(self.properties, indent=2).encode())
        except Py4JJavaError as failure:
            cause = failure.java_exception.getMessage()
            raise InputError(f"Cannot write to the lake at {self.root} ({cause}): check --lake.") from None

    def _stored_properties(self) -> dict[str, Any]:
        if not self._manifest.exists():
            return {}
        try:
            properties = json.loads(self._manifest.read_bytes())
            is_newer = properties["format"] > FORMAT_VERSION
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{self._manifest} is damaged: restore it from a backup.") from None
        if is_newer:
            raise InputError(
                f"The lake at {self.root} has format {properties['format']}, and this molehunt "
                f"reads up to {FORMAT_VERSION}: upgrade molehunt."
            )
        return properties

    def uri(self, table: str) -> str:
        return f"{self.root.uri}/{table}"

    def log(self, table: str) -> Location:
        return self.root / f"{table}/_delta_log"

    def version(self, table: str) -> int:
        """-1 for a table that has never been written."""
        if table not in self._versions:
            # Delta's own `history` would run a Spark job for this.
            log = self.log(table)
            names = log.names() if log.exists() else []
            commits = (log_version(name) for name in names if name == _commit_name(log_version(name)))
            self._versions[table] = max(commits, default=-1)
        return self._versions[table]

    def has(self, table: str) -> bool:
        return self.version(table) >= 0

    def require(self, table: str, command: str) -> None:
        if not self.has(table):
            raise InputError(f"The lake at {self.root} has no {table} yet: run `molehunt {command}` first.")

    def delta(self, table: str) -> DeltaTable:
        """For deleting and compacting. Call `forget` afterwards."""
        return DeltaTable.forPath(self.spark, self.uri(table))

    def forget(self, table: str) -> None:
        self._versions.pop(table, None)
        self._answers.pop(table, None)

    def read(self, table: str) -> DataFrame:
        """A table that has never been written is empty, and a column declared since is null."""
        if not self.has(table):
            return self.frame(table, [])
        rows = self.spark.read.format("delta").load(self.uri(table))
        stored, declared = rows.columns, tables()[table].columns
        missing = {name: F.lit(None).cast(declared[name].type) for name in declared if name not in stored}
        return rows.withColumns(missing) if missing else rows

    def ask(self, table: str, question: Callable[[DataFrame], T]) -> T:
        """Remembers the answer until the table is written: even a tiny query takes half a second."""
        answers = self._answers.setdefault(table, {})
        if question not in answers:
            answers[question] = question(self.read(table))
        return copy(answers[question])

    def collect(self, table: str) -> pd.DataFrame:
        """A small table, on the driver."""
        return self.ask(table, _as_pandas)

    def last_batch(self, table: str) -> int:
        """The last ingest that the table has seen, or 0. Delta answers from its log."""
        return self.ask(table, _last_batch) if self.has(table) else 0

    def append(self, table: str, rows: Rows) -> None:
        """The table gains the columns that were declared since its last write, and no others."""
        frame = self.frame(table, rows)
        may_grow = set(frame.columns) <= tables()[table].columns.keys()
        self._commit(table, self._writer(table, frame).mode("append").option("mergeSchema", may_grow))

    def overwrite(self, table: str, rows: Rows) -> None:
        self._commit(table, self._writer(table, rows).mode("overwrite").option("overwriteSchema", True))

    def replace_days(self, table: str, rows: Rows, days: Iterable[date]) -> None:
        """Swaps those days' rows for these, at once."""
        writer = self._writer(table, rows).mode("overwrite").option("replaceWhere", is_one_of(days))
        self._commit(table, writer)

    @contextmanager
    def writing(self, table: str) -> Iterator[None]:
        """Turns a lost race into a ConflictError."""
        with ExitStack() as held:
            if self.root.uri.startswith("file:"):
                # Delta commits by renaming, and on a local disk that can overwrite another process's commit.
                # The kernel's lock on the folder ends with the process, however that ends.
                folder = Path(str(self.root), table)
                folder.mkdir(exist_ok=True)
                handle = os.open(folder, os.O_RDONLY)
                held.callback(os.close, handle)
                with suppress(OSError):  # Some network mounts have no such locks.
                    try:
                        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        raise ConflictError(table) from None
            try:
                yield
            except DELTA_CONFLICTS:
                raise ConflictError(table) from None

    def _schema(self, table: str) -> StructType:
        return StructType.fromDDL(tables()[table].ddl)  # type: ignore[return-value]

    def frame(self, table: str, rows: Rows) -> DataFrame:
        if isinstance(rows, DataFrame):
            return rows
        schema = self._schema(table)
        arrow = to_arrow_schema(schema)
        if isinstance(rows, pd.DataFrame) and len(rows):
            data = pa.Table.from_pandas(rows, arrow, preserve_index=False)
        else:
            data = pa.Table.from_pylist([] if isinstance(rows, pd.DataFrame) else list(rows), arrow)
        return self.spark.createDataFrame(data, schema).coalesce(1)

    def _writer(self, table: str, rows: Rows) -> DataFrameWriter:
        frame = self.frame(table, rows)
        declared = tables()[table].columns
        typed = [F.col(name).cast(column.type) for name, column in declared.items()]
        others = [name for name in frame.columns if name not in declared]
        return frame.select(*typed, *others).write.format("delta")

    def _commit(self, table: str, writer: DataFrameWriter) -> None:
        # Delta skips a write whose transaction number it has seen, and fails one that races for it.
        writer = writer.option("txnAppId", "molehunt").option("txnVersion", self.version(table) + 1)
        writer = writer.option("userMetadata", self._signature)
        if not self.properties:
            self.set_properties()
        self._confirm_last_commit()
        self.spark.conf.unset(LAST_COMMIT)
        with self.writing(table):
            # Deleting and compacting carry no such number.
            if self._log_entry(table, self.version(table) + 1).exists():
                raise ConflictError(table)
            writer.save(self.uri(table))
        committed = self.spark.conf.get(LAST_COMMIT, None)
        if committed is None:
            raise ConflictError(table)
        self.forget(table)
        self._versions[table] = int(committed)
        self._last_commit = table, int(committed)

    def _confirm_last_commit(self) -> None:
        """On S3 one commit can overwrite another of the same instant, and the loser must not build on it."""
        if self._last_commit:
            entry = self._log_entry(*self._last_commit)
            if entry.exists() and self._signature.encode() not in entry.read_bytes():
                raise ConflictError(self._last_commit[0])

    def _log_entry(self, table: str, version: int) -> Location:
        return self.log(table) / _commit_name(version)


def log_version(name: str) -> int:
    """Of a commit, a checkpoint or a checksum in a table's log, or -1."""
    match = LOG_FILE.match(name)
    return int(match[1]) if match else -1


def _commit_name(version: int) -> str:
    return f"{version:020}.json"


def _as_pandas(rows: DataFrame) -> pd.DataFrame:
    return rows.toPandas()


def _last_batch(rows: DataFrame) -> int:
    return rows.agg(F.max("batch")).collect()[0][0] or 0
