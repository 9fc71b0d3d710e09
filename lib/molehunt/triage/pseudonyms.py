"""Keyed stand-ins for whatever identifies a person. The same key always gives the same ones."""

import hmac
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"  # Crockford's: no i, l, o or u to misread.
# 50 bits: among 100,000 users, two share a pseudonym in one company out of 225,000.
LENGTH = 10
PSEUDONYM = re.compile(rf"[a-z]+-[{ALPHABET}]{{5}}-[{ALPHABET}]{{5}}")
PATH = re.compile(r"(?P<drive>[A-Za-z]:(?=[\\/]))?(?P<folder>.*[\\/])?(?P<file>.*)", re.DOTALL)
QUOTATION = re.compile(r"""(?<!\w)(['"]).*\1""", re.DOTALL)
# What follows the last dot may be a surname, so only these are shown.
EXTENSION = re.compile(
    r"\.(docx?|xlsx?|pptx?|od[tsp]|pdf|txt|rtf|csv|json|xml|sql|jpe?g|png|gif|mp[34]"
    r"|zip|7z|rar|tar|gz|iso|exe|dll|msi|bat|ps1|sh|py|pst|eml|pem|key|bak)$",
    re.IGNORECASE,
)
PUBLIC_SITE = re.compile(
    r"(?:^|(?<=\.))[^.]+\.(?:(?:ac|co|com|edu|gov|net|org)\.[a-z]{2}"
    r"|(?!(?:local|localdomain|lan|corp|home|internal|intranet)$)[a-z]{2,})$"
)


@dataclass(frozen=True)
class Pseudonyms:
    key: bytes = field(repr=False)
    enabled: bool = True
    mail_domains: tuple[str, ...] = ()
    known_sites: frozenset[str] = frozenset()

    @property
    def fingerprint(self) -> str:
        return self.digest("key", "").hex()[:16]

    def digest(self, kind: str, value: str) -> bytes:
        return hmac.digest(self.key, f"{kind}\0{value}".encode(), "sha256")

    def token(self, kind: str, value: str) -> str:
        """A pseudonym, whether or not they are enabled."""
        code = "".join(ALPHABET[byte % len(ALPHABET)] for byte in self.digest(kind, value)[:LENGTH])
        return f"{kind}-{code[:5]}-{code[5:]}"

    def case(self, user: str, day: date, attempt: int = 0) -> str:
        return self.token("case", f"{user}\0{day}\0{attempt}")

    def user(self, user: str) -> str:
        return self._hide("user", user)

    def machine(self, machine: str) -> str:
        return self._hide("machine", machine)

    def name(self, name: str) -> str:
        return self._hide("name", name)

    def text(self, text: str) -> str:
        """Free text may name anyone, so none of it is shown."""
        return self._hide("text", text)

    def quotations(self, message: str) -> str:
        """For a message of ours that quotes a value from a log."""
        return QUOTATION.sub(lambda quoted: self.text(quoted[0]), message)

    def address(self, address: str) -> str:
        """Shows only whether it is the company's."""
        if not (self.enabled and address):
            return address
        return f"{self._hide('mail', address)}@{'inside' if self.is_inside(address) else 'outside'}"

    def path(self, path: str) -> str:
        """Shows only the drive and the kind of file."""
        parts = PATH.fullmatch(path)
        if not (self.enabled and parts):
            return path
        drive, folder, file = parts.groups("")
        if folder.strip("\\/"):
            folder = f"{folder[-1] if drive else ''}{self._hide('folder', folder)}{folder[-1]}"
        extension = EXTENSION.search(file)
        return f"{drive}{folder}{self._hide('file', file)}{extension[0].lower() if extension else ''}"

    def host(self, host: str) -> str:
        """A public site is the evidence itself, but a subdomain or an inside host can be somebody's."""
        if not self.enabled:
            return host
        listed = [domain for domain in domains(host) if domain in self.known_sites]
        public = PUBLIC_SITE.search(host)
        if self.is_inside(host) or not public:
            return self.machine(host)
        site = max([*listed, public[0]], key=len)
        return host if host in (site, f"www.{site}") else f"{self._hide('host', host)}.{site}"

    def is_inside(self, address: str) -> bool:
        return any(domain in self.mail_domains for domain in domains(address.rpartition("@")[2].lower()))

    def _hide(self, kind: str, value: str) -> str:
        return self.token(kind, value.strip().upper()) if self.enabled and value else value


def tokens_in(text: str) -> list[str]:
    return PSEUDONYM.findall(text.lower())


def domains(host: str) -> Iterable[str]:
    labels = host.split(".")
    return (".".join(labels[start:]) for start in range(len(labels)))
