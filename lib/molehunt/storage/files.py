"""Plain files wherever Spark can write, with Spark's own credentials."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from molehunt.errors import InputError
from molehunt.storage import s3


def in_cluster_mode(spark: SparkSession) -> bool:
    """The driver is then in a container, whose files go when it ends."""
    conf = spark.conf
    # In its pod, Kubernetes starts the driver as a client.
    in_pod = conf.get("spark.kubernetes.submitInDriver", None) == "true"
    return in_pod or conf.get("spark.submit.deployMode", None) == "cluster"


def refuse_if_lost(spark: SparkSession, uri: str) -> None:
    if _is_bare_path(uri) and not Path(uri).is_absolute() and in_cluster_mode(spark):
        raise InputError(
            f"In cluster mode {uri} would be lost with the driver's container: "
            "give a URI, or the whole path of a folder that every machine mounts."
        )


def _is_bare_path(uri: str) -> bool:
    return "://" not in uri and not uri.startswith(("file:", "dbfs:"))


class Location:
    """A file or folder, through Hadoop's file systems."""

    def __init__(self, spark: SparkSession, uri: str) -> None:
        self._spark = spark
        self._jvm = cast(Any, spark._jvm)
        refuse_if_lost(spark, uri)
        if uri.startswith(s3.SCHEMES):
            uri = s3.for_hadoop(spark, uri)
        # Hadoop would resolve a bare path against its default file system and the JVM's folder.
        self.uri = f"file:{Path(uri).expanduser().resolve()}" if _is_bare_path(uri) else uri.rstrip("/")
        self._path = self._jvm.org.apache.hadoop.fs.Path(self.uri)
        with self._reachable():
            self._system = self._path.getFileSystem(spark._jsc.hadoopConfiguration())
        if self.uri.startswith("file:"):
            self._system = self._system.getRawFileSystem()  # No .crc file beside each of ours.

    def __str__(self) -> str:
        return self._path.toUri().getPath() if self.uri.startswith("file:") else self.uri

    def __truediv__(self, name: str) -> "Location":
        return Location(self._spark, f"{self.uri}/{name}")

    def exists(self) -> bool:
        return self._system.exists(self._path)

    def is_file(self) -> bool:
        with self._reachable():  # Every command asks this first.
            return self._system.isFile(self._path)

    def names(self) -> list[str]:
        return sorted(entry.getPath().getName() for entry in self._system.listStatus(self._path))

    def read_bytes(self) -> bytes:
        stream = self._system.open(self._path)
        try:
            return bytes(self._jvm.org.apache.commons.io.IOUtils.toByteArray(stream))
        finally:
            stream.close()

    def write_bytes(self, content: bytes) -> None:
        """A killed run leaves no half of the file."""
        if self.uri.startswith(s3.SCHEMES):  # An object is replaced at once, and a rename is a copy.
            self._write(self._path, content)
            return
        unfinished = self._path.suffix(f".{uuid.uuid4().hex}.tmp")
        self._write(unfinished, content)
        # Only local disks rename over a file that exists.
        if not self._system.rename(unfinished, self._path):
            self.delete()
            if not self._system.rename(unfinished, self._path):
                raise OSError(f"Cannot write {self}")

    def upload(self, local: Path) -> None:
        """Copies a file, or a folder's files, from this machine to here."""
        if local.is_dir():
            for child in local.iterdir():
                (self / child.name).upload(child)
        elif self.uri.startswith("file:"):
            # Without its native library Hadoop starts a process for each file that it makes.
            target = Path(str(self))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(local, target)
        else:
            source = self._jvm.org.apache.hadoop.fs.Path(f"file:{local.resolve()}")
            self._system.copyFromLocalFile(False, True, source, self._path)

    def delete(self) -> None:
        self._system.delete(self._path, True)

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except Py4JJavaError as failure:
            cause = failure.java_exception.toString().partition("\n")[0][:400]
            raise InputError(f"Cannot open {self} ({cause}): check the path and the credentials.") from None

    def _write(self, path: Any, content: bytes) -> None:
        stream = self._system.create(path)
        try:
            stream.write(content)
        finally:
            stream.close()
