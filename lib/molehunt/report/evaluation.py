"""The candidates' figures on held-out users, beside the control."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from molehunt.report.plots import series_style, share_plot
from molehunt.report.rendering import is_number, number, render
from molehunt.report.scenarios import scenarios
from molehunt.report.views import Row


class Cell(NamedTuple):
    text: str
    interval: str
    bar: tuple[float, float, float] | None  # Low, value and high, in percent of the track.


def evaluation_page(metrics: dict[str, Any]) -> str:
    """One self-contained page."""
    return render("evaluation.html", evaluation=evaluation(metrics))


def evaluation(metrics: Row) -> dict[str, Any] | None:
    if not metrics.get("candidates"):
        return None
    control, winner = metrics.get("control"), metrics.get("winner")
    candidates = dict(sorted(metrics["candidates"].items(), key=lambda item: item[0] != control))

    def each(part: str) -> list[Any]:
        return [candidate.get(part) or {} for candidate in candidates.values()]

    measured = dict.fromkeys(name for named in each("scenarios") for name in named)
    facts = ("protocol", "data", "prevalence", "users", "insiders", "attack_days", "benign_days")
    return {
        **{fact: metrics.get(fact) for fact in facts},
        "control": control,
        "winner": winner,
        "styles": {name: series_style(index) for index, name in enumerate(candidates)},
        "finding": _finding(dict(zip(candidates, each("overall"), strict=True)), winner, control),
        "overall": _table(each("overall")),
        "scenarios": {
            _heading(name): _table([named.get(name) or {} for named in each("scenarios")])
            for name in measured
        },
        "precision_recall": share_plot(each("precision_recall")),
        "reliability": share_plot(each("reliability"), against_diagonal=True),
        "uncertainty": each("uncertainty"),
    }


def _heading(number: str) -> str:
    names = {str(known): f": {scenario.name}" for known, scenario in scenarios().items()}
    return f"Scenario {number}{names.get(str(number), '')}"


def _table(columns: list[Row]) -> dict[str, list[Cell]]:
    labels = dict.fromkeys(label for figures in columns for label in figures)
    return {label: [_cell(label, figures.get(label) or {}) for figures in columns] for label in labels}


def _cell(label: str, figure: Row) -> Cell:
    is_share = not label.startswith("Days")
    # AP, AUC and F1 are written as decimals by convention.
    spec = ".1f" if not is_share else ".1%" if " " in label else ".3f"
    low, value, high = (figure.get(part) for part in ("low", "value", "high"))
    if not all(map(is_number, (low, value, high))):
        return Cell(number(value, spec), "", None)
    bar = (100 * figure["low"], 100 * figure["value"], 100 * figure["high"]) if is_share else None
    return Cell(number(value, spec), f"{number(low, spec)} to {number(high, spec)}", bar)


def _finding(overall: Mapping[Any, Row], winner: str | None, control: str | None) -> str:
    """Says whether the winner really beat the control, on the first figure."""
    if not (overall.get(winner) and overall.get(control)):
        return ""
    label = next(iter(overall[winner]))
    ours, theirs = (overall[name].get(label) or {} for name in (winner, control))
    if winner == control:
        return f"The control, {control}, was chosen, with {label} {_cell(label, ours).text}."
    finding = (
        f"{winner} was chosen, with {label} {_cell(label, ours).text} against "
        f"{_cell(label, theirs).text} for the control, {control}."
    )
    if not all(is_number(figure.get(end)) for figure in (ours, theirs) for end in ("low", "high")):
        return finding
    overlap = ours["low"] <= theirs["high"] and theirs["low"] <= ours["high"]
    return f"{finding} Their intervals {'overlap' if overlap else 'do not overlap'}."
