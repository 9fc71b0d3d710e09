"""Events to the columns of a log. Nothing here looks at whether an event is part of an attack."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from molehunt.simulate.activity import Activity
from molehunt.simulate.events import DAY, MINUTE, Action
from molehunt.simulate.text import Writer, codes, concat, digits, listed
from molehunt.simulate.world import FILE_NAMES

Columns = dict[str, pa.Array]

ID_PATTERN = "{A9A9-A9AA99AA-9999AAAA}"
ACTIVITIES = {
    Action.LOGON: "Logon",
    Action.LOGOFF: "Logoff",
    Action.CONNECT: "Connect",
    Action.DISCONNECT: "Disconnect",
    Action.OPEN_LOCAL: "File Open",
    Action.OPEN_ON_DRIVE: "File Open",
    Action.COPY_TO_DRIVE: "File Copy",
    Action.COPY_FROM_DRIVE: "File Copy",
    Action.WRITE_TO_DRIVE: "File Write",
    Action.DELETE_ON_DRIVE: "File Delete",
    Action.VISIT: "WWW Visit",
    Action.DOWNLOAD: "WWW Download",
    Action.UPLOAD: "WWW Upload",
    Action.SEND: "Send",
}


class Renderer:
    def __init__(self, act: Activity) -> None:
        self.rng, self.recipe, self.release = act.rng, act.recipe, act.release
        self.book, self.files = act.book, act.files
        self.writer = Writer(act.rng, act.recipe, act.release.prose)
        self.users, self.pcs = pa.array(act.company.ids), pa.array(act.company.pcs)
        self.hosts, self.addresses = pa.array(act.web.hosts), pa.array(act.book.addresses)
        self.activities = pa.array([(ACTIVITIES | {Action.RECEIVE: act.release.received})[a] for a in Action])
        self.minutes = pa.array([f"{hour:02d}:{minute:02d}:" for hour in range(24) for minute in range(60)])
        self.seconds = pa.array([f"{second:02d}" for second in range(60)])
        self.page_types = pa.array([".html", ".htm", ".php", ".jsp", ".asp", ".aspx"])

        types = act.recipe["files"]["types"]
        extensions = pa.array(list(types)).take(act.files.type)
        self.file_names = concat(codes(self.rng, "X" * 8, FILE_NAMES), extensions, separator=".")
        self.magic = pa.array([kind["magic"] + " " for kind in types.values()]).take(act.files.type)
        self.folders = [codes(self.rng, "99XXXX9", len(self.users)) for _ in range(2)]

    def columns(self, source: str, day: date, events: np.ndarray) -> Columns:
        minute, second = np.divmod(events["time"] % DAY, MINUTE)
        columns = {
            "id": codes(self.rng, ID_PATTERN, len(events)),
            "date": concat(f"{day:%m/%d/%Y} ", self.minutes.take(minute), self.seconds.take(second)),
            "user": self.users.take(events["user"]),
            "pc": self.pcs.take(events["pc"]),
            "activity": self.activities.take(events["action"]),
        }
        particular = {"device": self._device, "file": self._file, "http": self._http, "email": self._email}
        if source in particular:
            columns |= particular[source](events)
        return {name: columns[name] for name in self.release.header(source)}

    def paths(self, drive: pa.Array | str, file: np.ndarray, owner: np.ndarray) -> pa.Array:
        folder = pc.choose(file % 3, self.users.take(owner), *(names.take(owner) for names in self.folders))
        return concat(drive, folder, self.file_names.take(file), separator="\\")

    def _device(self, events: np.ndarray) -> Columns:
        folders = (concat("R:\\", names.take(events["user"])) for names in (self.users, *self.folders))
        tree = concat("R:\\", *folders, separator=";")
        return {"file_tree": pc.if_else(events["action"] == Action.CONNECT, tree, "")}

    def _file(self, events: np.ndarray) -> Columns:
        file, local = events["target"], events["action"] == Action.OPEN_LOCAL
        onto = np.isin(events["action"], [Action.COPY_TO_DRIVE, Action.WRITE_TO_DRIVE])
        paths = self.paths(pc.if_else(local, "C:", "R:"), file, np.where(local, events["pc"], events["user"]))
        return {
            "filename": paths if self.release.detailed else self.file_names.take(file),
            "to_removable_media": pc.if_else(onto, "True", "False"),
            "from_removable_media": pc.if_else(~onto & ~local, "True", "False"),
            "content": concat(self.magic.take(file), self.writer.content(events["tone"])),
        }

    def _http(self, events: np.ndarray) -> Columns:
        count, word = len(events), self.writer.word
        page_type = self.page_types.take(self.rng.integers(len(self.page_types), size=count))
        page = concat(word(count), digits(self.rng.integers(2**31, size=count)), page_type)
        topic = concat(word(count), word(count), word(count), separator="_")
        url = concat("http:/", self.hosts.take(events["target"]), topic, word(count), page, separator="/")
        content = self.writer.content(events["tone"])
        if "activity" in self.release.header("http"):
            transfer, file = events["action"] != Action.VISIT, self.files.on(events["pc"])
            url = concat(url, pc.if_else(transfer, concat("/", self.file_names.take(file)), ""))
            content = concat(pc.if_else(transfer, self.magic.take(file), ""), content)
        return {"url": url, "content": content}

    def _email(self, events: np.ndarray) -> Columns:
        rng, email, count = self.rng, self.recipe["email"], len(events)
        user, other, sent = events["user"], events["target"], events["action"] == Action.SEND
        outside = self.book.is_outside(other)
        privately = outside & (rng.random(count) < email["from_home"])
        own = np.where(privately, self.book.home(user), user)
        sender = self.addresses.take(np.where(sent, own, other))
        copies = (rng.random(count) < email["cc"]) * rng.geometric(0.7, count)
        size = rng.gamma(9, email["bytes"] / 9, count).astype(int)
        attachments = digits(events["attachments"])
        if self.release.detailed:
            attachments, attached_bytes = self._attachments(events)
            size += attached_bytes
        return {
            "to": self._recipients(user, outside, events["recipients"], np.where(sent, other, own)),
            "cc": self._recipients(user, outside, copies, self.book.usual(user, outside)),
            "bcc": pc.if_else(rng.random(count) < email["bcc"], sender, ""),
            "from": sender,
            "size": digits(size),
            "attachments": attachments,
            "content": self.writer.content(events["tone"]),
        }

    def _recipients(
        self, user: np.ndarray, outside: np.ndarray, counts: np.ndarray, first: np.ndarray
    ) -> pa.Array:
        """Lists that start with `first` and go on with others on the same side of the company's wall."""
        row = np.repeat(np.arange(len(user)), counts)
        place = np.arange(len(row)) - (counts.cumsum() - counts)[row]
        others = np.where(
            place < 5, self.book.usual(user[row], outside[row]), self.book.anyone_but(user[row])
        )
        address = np.where(place == 0, first[row], others)
        distinct = np.sort(np.unique(row * len(self.addresses) + address, return_index=True)[1])
        return listed(self.addresses.take(address[distinct]), np.bincount(row[distinct], minlength=len(user)))

    def _attachments(self, events: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        """Each message's `name(size);...`, and the sum of those sizes."""
        row = np.repeat(np.arange(len(events)), events["attachments"])
        machine = events["pc"][row]
        file = self.files.on(machine)
        size = 1 + self.rng.exponential(self.recipe["email"]["attachment_bytes"], len(row)).astype(int)
        names = self.paths("C:", file, machine) if self.release.prose else self.file_names.take(file)
        total = np.bincount(row, size, minlength=len(events)).astype(int)
        return listed(concat(names, "(", digits(size), ")"), events["attachments"]), total
