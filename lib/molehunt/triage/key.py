"""The secret behind the pseudonyms: from the environment or a private file, never from the lake."""

import logging
import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from molehunt.errors import InputError

log = logging.getLogger(__name__)


def find_key(file: Path) -> bytes | None:
    if key := os.environ.get("MOLEHUNT_KEY", "").strip():
        return os.fsencode(key)
    try:
        stored = file.read_bytes().strip()
    except FileNotFoundError:
        return None
    except OSError as unreadable:
        raise InputError(
            f"Cannot read the key file {file} ({unreadable.strerror}): mend that, or set MOLEHUNT_KEY."
        ) from None
    if not stored:
        raise InputError(f"The key file {file} is empty: restore it, or delete it to have a key made.")
    return stored


def make_key(file: Path) -> bytes:
    """The file appears whole and private. If two runs race, both use the winner's key."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            draft.write(f"{secrets.token_hex(32)}\n")
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, file)
            log.warning("Made the pseudonym key %s. Back it up: the lake will accept no other.", file)
        return file.read_bytes().strip()
    except OSError as unwritable:
        raise InputError(
            f"Cannot make the key file {file} ({unwritable.strerror}): set MOLEHUNT_KEY or privacy.key_file."
        ) from None
