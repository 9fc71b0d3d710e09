"""Rejected and repeated lines, from the ledger, by the days that their files covered."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

# A stray line or two is no jump, however small the file.
MIN_REJECTS = 10


def profile_deliveries(ledger: pd.DataFrame, days: Sequence[date]) -> pd.DataFrame:
    """By day: `extra_rejected_share`, over the source's earlier deliveries, and `repeated_share`."""
    profile = pd.DataFrame(0.0, list(days), ["extra_rejected_share", "repeated_share"])
    for _, files in ledger.dropna(subset="first_day").query("lines > 0").groupby("source"):
        in_reach = files[(files.first_day <= max(days)) & (files.last_day >= min(days))]
        for _, file in in_reach[(in_reach.rejects >= MIN_REJECTS) | (in_reach.repeats > 0)].iterrows():
            covered = profile.index[(profile.index >= file.first_day) & (profile.index <= file.last_day)]
            shares = [_extra_rejected_share(file, files), file.repeats / file.lines]
            profile.loc[covered] = profile.loc[covered].clip(lower=shares, axis=1)
    return profile


def _extra_rejected_share(file: pd.Series, files: pd.DataFrame) -> float:
    is_mended_copy = (
        (files.batch > file.batch)
        & (files.first_day <= file.first_day)
        & (files.last_day >= file.last_day)
        & (files.lines - files.rejects > file.lines - file.rejects)
    )
    if file.rejects < MIN_REJECTS or is_mended_copy.any():
        return 0
    earlier = files[files.batch < file.batch]
    usual = (earlier.rejects / earlier.lines).median() if len(earlier) else 0
    return file.rejects / file.lines - usual
