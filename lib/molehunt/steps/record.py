"""The audit trail of what people did."""

import getpass
import os
from datetime import UTC, datetime
from typing import Any

from molehunt.storage.lake import Lake


def record(lake: Lake, action: str, **details: Any) -> None:
    """`details` are the other columns of `actions`."""
    by = os.environ.get("SUDO_USER") or getpass.getuser()
    lake.append("actions", [{"at": datetime.now(UTC), "by": by, "action": action, **details}])
