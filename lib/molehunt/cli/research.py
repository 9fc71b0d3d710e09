"""The researcher's commands."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from molehunt.cli.app import Session, command

PANEL = "For the researcher"


def _show_evaluation(metrics: dict[str, Any]) -> None:
    from molehunt.cli.output import show_evaluation

    show_evaluation(metrics)


@command(PANEL, show=_show_evaluation)
def evaluate(
    session: Session,
    split: Annotated[Literal["user", "time", "scenario"], typer.Option(help="What is held out.")] = "user",
    thin: Annotated[
        bool, typer.Option("--thin", help="First make benign web and mail volume noisy.")
    ] = False,
    without: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Leave features out, such as '*_site*'.")
    ] = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Also write a page with the plots.")] = None,
) -> Any:
    """Detection figures on held-out rows, beside the control."""
    from molehunt.steps.evaluate import evaluate, place_for_page, write_page

    page = place_for_page(session.lake, out) if out else None
    metrics = evaluate(session.lake, session.settings, split, thin, without or [])
    return metrics | write_page(page, metrics) if page else metrics


@command(PANEL)
def experiment(
    session: Session,
    name: Annotated[str, typer.Argument(help="spcagan-bnn, ctgan-aerl or nsl-kdd.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets NAME/. Run again to resume.")],
    data: Annotated[
        Path | None, typer.Option(metavar="PATH", help="NSL-KDD's folder, or a file from --data-only.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A small run that shows every figure.")] = False,
    seeds: Annotated[str | None, typer.Option(metavar="0,1,2", help="Each repeats the study.")] = None,
    plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Changes to the experiment's plan, in YAML.")
    ] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--with", metavar="KEY=VALUE", help="One such change. Repeatable.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="Processes that train side by side.")] = 1,
    data_only: Annotated[
        bool, typer.Option("--data-only", help="Only save the arrays, for a machine with no Spark.")
    ] = False,
) -> Any:
    """Rerun a paper's study, with your own methods if you like."""
    from molehunt.steps.experiment import Source, experiment

    if "PYSPARK_GATEWAY_PORT" in os.environ:  # Only spark-submit can have put the driver in a container.
        from molehunt.storage.files import refuse_if_lost

        refuse_if_lost(session.lake.spark, str(out))

    overrides = [*(changes or []), *([f"seeds=[{seeds}]"] if seeds else [])]
    source = Source(lambda: session.lake, session.settings, data)
    return experiment(
        name, source, out, quick=quick, file=plan, overrides=overrides, workers=workers, data_only=data_only
    )


@command(PANEL)
def simulate(
    session: Session,
    out: Annotated[Path, typer.Argument(help="Gets logs/ and answers/.")],
    users: Annotated[int, typer.Option(help="How many people.")],
    days: Annotated[int, typer.Option(help="How many calendar days.")],
    release: Annotated[Literal["r4.2", "r5.2", "r6.2"], typer.Option(help="Whose format.")] = "r4.2",
    seed: Annotated[int, typer.Option(help="The same seed gives the same files.")] = 0,
) -> Any:
    """Write a made-up company's logs and answers, in CERT's format."""
    from molehunt.simulate import simulate

    summary = simulate(out, users=users, days=days, site=session.settings.site, release=release, seed=seed)
    return {
        name.replace("_", " "): {
            key if isinstance(key, str) else f"scenario {key}": n for key, n in counts.items()
        }
        for name, counts in asdict(summary).items()
    }
