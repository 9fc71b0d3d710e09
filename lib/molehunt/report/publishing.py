"""Puts a report in place. A list of its files, kept beside them, tells ours from anyone else's."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, Self

from molehunt.errors import InputError

MANIFEST = "molehunt-report.json"


class Folder(Protocol):
    def __truediv__(self, name: str) -> Self: ...
    def exists(self) -> bool: ...
    def is_file(self) -> bool: ...
    def names(self) -> list[str]: ...
    def read_bytes(self) -> bytes: ...
    def write_bytes(self, content: bytes) -> None: ...
    def upload(self, local: Path) -> None: ...
    def delete(self) -> None: ...


def publish(built: Path, target: Folder) -> None:
    if target.is_file():
        raise InputError(f"The report needs a folder, and {target} is a file: give another --out.")
    new = {path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()}
    old = _listed(target / MANIFEST)
    if clashes := [name for name in sorted(new - old) if (target / name).exists()]:
        raise InputError(f"{target} has a {clashes[0]} that no report wrote: move it, or give another --out.")

    # Listed before they are written, so that a killed run leaves nothing unaccounted for.
    _list(target / MANIFEST, old | new)
    for entry in sorted(built.iterdir(), key=lambda entry: entry.name == "index.html"):
        (target / entry.name).upload(entry)
    for name in old - new:
        if (stale := target / name).is_file():
            stale.delete()
    for name in _top_names(old) - _top_names(new):
        _prune(target / name)
    _list(target / MANIFEST, new)


def download(source: Folder, local: Path) -> None:
    if source.is_file():
        local.write_bytes(source.read_bytes())
        return
    local.mkdir()
    for name in source.names():
        download(source / name, local / name)


def _prune(folder: Folder) -> None:
    """Removes folders that hold no file."""
    if folder.exists() and not folder.is_file():
        for name in folder.names():
            _prune(folder / name)
        if not folder.names():
            folder.delete()


def _top_names(paths: Iterable[str]) -> set[str]:
    return {path.partition("/")[0] for path in paths}


def _listed(manifest: Folder) -> set[str]:
    try:
        paths = json.loads(manifest.read_bytes())["files"] if manifest.exists() else []
        return {path for path in paths if ".." not in path.split("/")}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{manifest} is damaged: delete the old report, or give another --out.") from None


def _list(manifest: Folder, paths: set[str]) -> None:
    manifest.write_bytes(json.dumps({"files": sorted(paths)}, indent=1).encode())
