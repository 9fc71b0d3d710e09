"""Delta's jars, which come from Maven and not from pip."""

import hashlib
import logging
import os
from pathlib import Path
from urllib.request import urlopen

from molehunt.errors import MolehuntError

log = logging.getLogger(__name__)

# Tables addressed by path need only these two of the 33 jars that --packages would fetch.
SHA256_BY_JAR = {
    "io/delta/delta-spark_4.1_2.13/4.4.1/delta-spark_4.1_2.13-4.4.1.jar": (
        "ef0e152d6f43a22a4fed7b65a1b7508cee1e20a70f7d301fb53c6a9225e1b979"
    ),
    "io/delta/delta-storage/4.4.1/delta-storage-4.4.1.jar": (
        "f585818d646cb3625b305270ec24f3e6f0b6ea63ed9bac1ae8f340f8faaeae8f"
    ),
}


def delta_jars(folder: Path, repository: str) -> list[Path]:
    """The jars on this machine, fetched if they are not here yet."""
    jars = []
    for location, sha256 in SHA256_BY_JAR.items():
        jar = folder.absolute() / Path(location).name
        if not jar.exists():
            _download(f"{repository.rstrip('/')}/{location}", sha256, jar)
        jars.append(jar)
    return jars


def _download(url: str, sha256: str, jar: Path) -> None:
    log.info("Fetching %s", jar.name)
    remedy = f"set spark.repository to a Maven mirror, or put the file in {jar.parent}"
    try:
        with urlopen(url, timeout=60) as response:
            content = response.read()
    except OSError as failure:
        raise MolehuntError(f"Cannot fetch {url} ({failure}); {remedy}.") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise MolehuntError(f"{url} is not the published jar; {remedy}.")
    jar.parent.mkdir(parents=True, exist_ok=True)
    unfinished = jar.with_suffix(f".{os.getpid()}")
    unfinished.write_bytes(content)
    unfinished.replace(jar)
