"""What differs between the releases' formats."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    name: str
    scenarios: tuple[int, ...]
    columns: dict[str, str]
    """Each log's columns after `id,date,user,pc`."""
    detailed: bool = False
    """Has file paths and activities, received mail, named attachments, projects and decoys."""
    prose: bool = False
    """Content is punctuated, and so quoted; attachments have paths."""
    received: str = "Receive"

    def header(self, source: str) -> list[str]:
        return ["id", "date", "user", "pc", *self.columns[source].split(",")]


_R4 = {
    "logon": "activity",
    "device": "activity",
    "file": "filename,content",
    "http": "url,content",
    "email": "to,cc,bcc,from,size,attachments,content",
}
_R5 = _R4 | {
    "device": "file_tree,activity",
    "file": "filename,activity,to_removable_media,from_removable_media,content",
    "email": "to,cc,bcc,from,activity,size,attachments,content",
}
_R6 = _R5 | {"http": "url,activity,content"}

RELEASES = {
    release.name: release
    for release in (
        Release("r4.2", (1, 2, 3), _R4),
        Release("r5.2", (1, 2, 3, 4), _R5, detailed=True),
        Release("r6.2", (1, 2, 3, 4, 5), _R6, detailed=True, prose=True, received="View"),
    )
}
