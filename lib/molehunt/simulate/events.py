"""Events as numbers. Attacks and ordinary work share this form, so their text cannot differ in kind."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MINUTE, HOUR, DAY = 60, 3600, 86400
NOBODY = -1


class Action(IntEnum):
    LOGON = 0
    LOGOFF = 1
    CONNECT = 2
    DISCONNECT = 3
    OPEN_LOCAL = 4
    OPEN_ON_DRIVE = 5
    COPY_TO_DRIVE = 6
    COPY_FROM_DRIVE = 7
    WRITE_TO_DRIVE = 8
    DELETE_ON_DRIVE = 9
    VISIT = 10
    DOWNLOAD = 11
    UPLOAD = 12
    SEND = 13
    RECEIVE = 14


SOURCES = {
    "logon": (Action.LOGON, Action.LOGOFF),
    "device": (Action.CONNECT, Action.DISCONNECT),
    "file": (Action.OPEN_LOCAL, Action.DELETE_ON_DRIVE),
    "http": (Action.VISIT, Action.UPLOAD),
    "email": (Action.SEND, Action.RECEIVE),
}
"""Each log's first and last action."""


class Tone(IntEnum):
    PLAIN = 0
    WARM = 1
    UPSET = 2
    CAREER = 3


EVENT = np.dtype(
    [
        ("time", "i8"),  # seconds from the first day's midnight
        ("end", "i8"),  # of a span: a stretch of time at a machine, from which events are drawn
        ("user", "i4"),
        ("pc", "i4"),
        ("insider", "i4"),  # whose attack this is part of
        ("target", "i4"),  # a host, a file or the other party's address
        ("recipients", "i2"),
        ("attachments", "i1"),
        ("action", "i1"),
        ("tone", "i1"),
        ("at_desk", "?"),  # needs the user's ordinary working day around it
    ],
    align=True,
)


def spans(user: ArrayLike, pc: ArrayLike, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Spans are cut short at midnight, so that a day can be written without the next."""
    last_second = (start // DAY + 1) * DAY - 1
    blank = np.zeros(len(start), EVENT)
    return changed(blank, user=user, pc=pc, time=start, end=np.minimum(end, last_second), insider=NOBODY)


def changed(events: np.ndarray, **fields: Any) -> np.ndarray:
    events = events.copy()
    for name, value in fields.items():
        events[name] = value
    return events


def joined(*parts: np.ndarray) -> np.ndarray:
    return np.concatenate(parts, dtype=EVENT)


def of_source(events: np.ndarray, source: str) -> np.ndarray:
    first, last = SOURCES[source]
    return events.compress((events["action"] >= first) & (events["action"] <= last))


def in_time_order(events: np.ndarray) -> np.ndarray:
    """Ties go by user and action, not by which part of the simulator made the event."""
    return events.take(np.lexsort((events["action"], events["user"], events["time"])))
