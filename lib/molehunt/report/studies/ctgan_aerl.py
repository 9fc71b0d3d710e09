"""The page of the event study."""

from itertools import combinations
from typing import Any

import pandas as pd
from scipy import stats

from molehunt.report.studies.event_fidelity import error_ratio, fidelity_sections
from molehunt.report.studies.games import confusion_section, game_sections
from molehunt.report.studies.page import Page, Section, Tables, grid, over_seeds

RUN = ["detector", "augmenter"]
BINARY = ["F1", "precision", "recall"]


def page(tables: Tables, plan: dict[str, Any]) -> Page:
    events = tables["events"]
    attacks = events.events[events.scenario > 0].sum()
    augmenters = [name for name in plan["augmenters"] if name != "none"]
    detector, augmenter = plan["detectors"][0], (augmenters or ["none"])[0]
    tiles, findings, sections = [], [], []

    def f1(protocol: str, name: str) -> str:
        rows = tables[protocol]
        return f"{rows.F1[(rows.detector == name) & (rows.augmenter == augmenter)].mean():.3f}"

    if "honest" in tables:
        remark = f"with {augmenter}, at {plan['prevalence']:.3%} attacks"
        tiles += [(f"Honest F1, {name}", f1("honest", name), remark) for name in plan["detectors"][:2]]
        findings += [_verdict(rows, name) for name, rows in tables["honest"].groupby("detector", sort=False)]
        sections += _honest(tables, plan)
    if "paper" in tables:
        tiles.append((f"Paper's protocol F1, {detector}", f1("paper", detector), f"with {augmenter}; flawed"))
        sections += _paper(tables, plan)
        own = tables["paper"].query("detector == @detector and augmenter == @augmenter")
        findings.append(
            f"The paper's protocol flatters: {own['synthetic attacks'].mean():.0%} of its test attacks are "
            "synthetic, and it tests on people it has seen. On its real test events, at "
            f"{plan['prevalence']:.3%} attacks, the same detector has F1 "
            f"{own['F1 on real events'].mean():.3f}."
        )
    if "generators" in tables:
        library, untuned = (
            error_ratio(tables["generators"], augmenter, name) for name in ("library", "untuned")
        )
        if library is not None:
            tiles.append((f"Tuned {augmenter}'s PMF error", f"{library:.2f}", "of the library default's"))
            findings.append(
                f"Tuned, {augmenter} has {library:.2f} of the PMF error of the library's settings, and "
                f"{untuned:.2f} of that of the settings from which the search starts."
            )
        sections += fidelity_sections(tables, augmenter)
    return Page(
        "CTGAN and AE-RL on single events",
        f"{attacks:,.0f} attack events, and {events.sampled.sum() - attacks:,.0f} benign ones that stand for "
        f"{events.events.sum() - attacks:,.0f}.",
        tiles,
        [finding for finding in findings if finding],
        sections + game_sections(tables, ["protocol", *RUN]),
    )


def _honest(tables: Tables, plan: dict[str, Any]) -> list[Section]:
    figures = ["F1", "F1 low", "F1 high", *BINARY[1:], "AP", "AUC", "insiders found", "expected / seen"]
    found = tables["found"].query("scenario > 0")
    found = _named(found).assign(
        label=found.source + found.scenario.astype(str), share=found.flagged / found.events
    )
    return [
        Section(
            "The honest protocol",
            f"People are dealt into {plan['honest']['folds']} folds before anything is fitted, and an event "
            "is described by behaviour alone. Other people than those trained on or tested set the "
            "threshold and calibration. Benign events are weighted until attacks are "
            f"{plan['prevalence']:.3%}. 'F1 low' to 'F1 high' holds 95% of resamples of people. AP and AUC "
            "are means over folds. 'expected / seen' is the sum of the calibrated probabilities over the "
            "number of attacks.",
            over_seeds(tables["honest"], RUN, figures, published=plan["published"].get("honest", {})),
        ),
        Section(
            "Honest: share of attack events found",
            "By source and scenario.",
            grid(found, "run", "label", "share", spec=".2f"),
        ),
        _confusion(tables, "honest", "Honest: confusion matrices", "Benign events are weighted as above."),
    ]


def _paper(tables: Tables, plan: dict[str, Any]) -> list[Section]:
    figures = [*BINARY, "benign flagged", "synthetic attacks", "F1 on real events"]
    classes = _named(tables["classes"].query("protocol == 'paper'"))
    published = plan["published"]
    return [
        Section(
            "The paper's protocol, which is flawed",
            "An event is its user, machine and time, and events are split in half at random after "
            "augmenting. So the detector learns who the insiders are, and is tested mostly on synthetic "
            f"attacks. Attacks weigh {plan['paper']['balanced_share']:.1%} when augmented and "
            f"{plan['paper']['unbalanced_share']:.2%} when not, as in the paper, so those rows can't be "
            f"compared. 'F1 on real events' can: it has the same decisions at {plan['prevalence']:.3%} "
            "attacks.",
            over_seeds(tables["paper"], RUN, figures, published=published.get("paper", {})),
        ),
        Section(
            "Paper's protocol: F1 by scenario",
            table=grid(classes, "run", "class", "F1", published=published.get("scenarios", {})),
        ),
        _confusion(
            tables, "paper", "Paper's protocol: confusion matrices", "Benign events are weighted as above."
        ),
    ]


def _confusion(tables: Tables, protocol: str, title: str, note: str) -> Section:
    return confusion_section(title, note, tables["confusion"][tables["confusion"].protocol == protocol], RUN)


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(run=rows.detector + ", " + rows.augmenter)


def _verdict(rows: pd.DataFrame, detector: str) -> str:
    """Each augmenter against none and against the others, seed by seed."""
    scores = rows.pivot_table("F1", "seed", "augmenter", sort=False)
    order = sorted(scores.columns, key=lambda name: name == "none")
    clauses = []
    for one, other in combinations(order, 2):
        gain = scores[one] - scores[other]
        if len(gain) == 1:
            verb = "differs, on one seed, from"
        elif abs(gain.mean()) <= stats.t.ppf(0.975, len(gain) - 1) * gain.sem():
            verb = "is not clearly different from"
        else:
            verb = "does better than" if gain.mean() > 0 else "does worse than"
        clauses.append(f"{one} {verb} {'no augmentation' if other == 'none' else other} ({gain.mean():+.3f})")
    return f"In the honest F1 of {detector}, {'; '.join(clauses)}." if clauses else ""
