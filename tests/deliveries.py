"""Cuts a folder of CERT logs into deliveries."""

import shutil
from datetime import date

SOURCES = ("logon", "device", "file", "http", "email")


def deliver(logs, inbox, first=date.min, last=date.max, sources=SOURCES):
    """Puts those days' lines in a new subfolder of `inbox`, and the directory beside it."""
    folder = inbox / f"{first}_{last}_{len(list(inbox.glob('*')))}"
    folder.mkdir(parents=True)
    for source in sources:
        header, *lines = (logs / f"{source}.csv").read_text().splitlines(keepends=True)
        wanted = [line for line in lines if first <= _day(line) <= last]
        (folder / f"{source}.csv").write_text("".join([header, *wanted]))
    if not (inbox / "LDAP").exists():
        shutil.copytree(logs / "LDAP", inbox / "LDAP")
        shutil.copy(logs / "psychometric.csv", inbox)
    return folder


def _day(line):
    month, day, year = line.split(",", 2)[1][:10].split("/")
    return date(int(year), int(month), int(day))
