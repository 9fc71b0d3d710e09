"""The output folder, which is filled whole or not at all, and never at the cost of someone's files."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from molehunt.errors import InputError

FOLDERS = ("logs", "answers")
MANIFEST = ".simulated.json"


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A folder to write in, which on success replaces an earlier simulation in `out`."""
    try:
        _refuse_other_files(out)
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".simulating-", dir=out) as scratch:
            stage = Path(scratch)
            for name in FOLDERS:
                (stage / name).mkdir()
            yield stage
            (stage / MANIFEST).write_text(json.dumps(_sizes(stage)), encoding="utf-8")
            _refuse_other_files(out)
            for name in FOLDERS:
                if (out / name).exists():
                    shutil.rmtree(out / name)
            for name in (MANIFEST, *FOLDERS):
                (stage / name).replace(out / name)
    except OSError as error:
        raise InputError(f"Cannot write to {out} ({error.strerror}); choose another folder.") from error


def _sizes(root: Path) -> dict[str, int]:
    paths = sorted(path for name in FOLDERS for path in (root / name, *(root / name).rglob("*")))
    return {
        path.relative_to(root).as_posix(): path.lstat().st_size
        for path in paths
        if path.is_file() or path.is_symlink()
    }


def _refuse_other_files(out: Path) -> None:
    manifest = out / MANIFEST
    try:
        ours, written = json.loads(manifest.read_bytes()), manifest.stat().st_mtime
    except (FileNotFoundError, ValueError):
        ours, written = {}, 0
    for name, size in _sizes(out).items():
        if ours.get(name) != size or (out / name).lstat().st_mtime > written:
            raise InputError(
                f"{out / name} is not as a simulation left it and would be lost; "
                "move it or choose another folder."
            )
