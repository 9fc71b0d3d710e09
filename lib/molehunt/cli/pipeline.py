"""The pipeline's steps."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

from molehunt.cli.app import Session, command, day_option

PANEL = "The pipeline"
# Fewer folds and trials than the defaults, so that the demo is quick.
DEMO_SETTINGS = ["train.folds=3", "augment.trials.ctgan=3"]
DEMO_USERS, DEMO_DAYS = 120, 150

Logs = Annotated[str, typer.Argument(help="A folder of CERT-format logs, an archive of one, or a URI.")]
Answers = Annotated[str | None, typer.Option(metavar="DIR", help="CERT's answers, if there are any.")]


@command(PANEL)
def demo(
    session: Session,
    out: Annotated[Path, typer.Option(help="Where the company and its lake go.")] = Path("demo"),
) -> None:
    """Run the main job on a small simulated company."""
    from molehunt.simulate import simulate

    session.uri = session.uri or str(out / "lake")
    session.overrides = [*DEMO_SETTINGS, *(session.overrides or [])]
    simulate(out, users=DEMO_USERS, days=DEMO_DAYS, site=session.settings.site)
    _run(session, str(out / "logs"), str(out / "answers"))


@command(PANEL)
def run(session: Session, logs: Logs, answers: Answers = None) -> None:
    """The main job: ingest, features, quality, augment, train, score and report."""
    _run(session, logs, answers)


def _run(session: Session, logs: str, answers: str | None) -> None:
    from molehunt.steps.pipeline import run

    run(session.lake, session.settings, session.result, logs, answers)
    _end_with_alerts(session)


@command(PANEL)
def nightly(
    session: Session,
    logs: Logs,
    day: Annotated[date | None, day_option("--date", "Only this day. Otherwise it catches up.")] = None,
) -> None:
    """Ingest, features, quality, score and report, for days that have ended and pass the gate."""
    from molehunt.steps.pipeline import nightly

    nightly(session.lake, session.settings, session.result, logs, day)
    _end_with_alerts(session)


def _end_with_alerts(session: Session) -> None:
    from molehunt.steps.alerts import queue

    if "report" in session.result:
        report = session.result.pop("report")["report"]
        session.result |= {"top alerts": queue(session.lake, session.settings), "report": report}


@command(PANEL)
def ingest(session: Session, logs: Logs, answers: Answers = None) -> Any:
    """Add what the lake doesn't have yet."""
    from molehunt.steps.ingest import ingest

    return ingest(session.lake, session.settings, logs, answers)


@command(PANEL)
def features(session: Session) -> Any:
    """Bring user_days up to date, recomputing only the days affected."""
    from molehunt.steps.features import features

    return features(session.lake, session.settings)


@command(PANEL)
def quality(session: Session) -> None:
    """Run the Great Expectations suites on new days, and write Data Docs."""
    from molehunt.steps.quality import quality, stop_if_failed

    session.result |= quality(session.lake, session.settings)
    stop_if_failed(session.lake)


@command(PANEL)
def augment(session: Session) -> Any:
    """Tune and fit the generators, and store synthetic attacks with their fidelity."""
    from molehunt.steps.augment import augment

    return augment(session.lake, session.settings)


@command(PANEL)
def train(session: Session) -> Any:
    """Fit the candidate detectors, and promote the best on held-out users."""
    from molehunt.steps.train import train

    return train(session.lake, session.settings)


@command(PANEL)
def score(
    session: Session,
    first: Annotated[date | None, day_option("--from", "Score again from this day.")] = None,
    last: Annotated[date | None, day_option("--to", "Score again up to this day.")] = None,
) -> Any:
    """Score every unscored day, or the days given, with the promoted model, and update alerts."""
    from molehunt.steps.score import score

    return score(session.lake, session.settings, first, last)
