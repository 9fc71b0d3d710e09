"""The report as files: no script, no server, nothing fetched."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from molehunt.report.evaluation import evaluation
from molehunt.report.plots import load_plot, risk_plot, sparkline
from molehunt.report.rendering import render
from molehunt.report.timeline import timeline
from molehunt.report.views import Report
from molehunt.settings import Settings

MAX_CASE_PAGES = 300
MAX_LISTED = 1000


def write_pages(report: Report, settings: Settings, folder: Path) -> None:
    model = next((model for model in report.models if model["promoted"]), None)
    shared = {"report": report, "model": model, "rules": settings.alerts, "sparkline": sparkline}

    def write(path: str, template: str | None = None, /, **context: Any) -> None:
        page = render(template or path, root="../" * path.count("/"), **shared, **context)
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(page, encoding="utf-8")

    paged = [(case, case.detail) for case in report.cases if case.detail]
    counts = {"statuses": Counter(case.status for case in report.cases), "pages": len(paged)}
    load = load_plot(report.cases, report.today, settings.alerts.daily_budget) if report.today else None
    write("index.html", load=load, max_listed=MAX_LISTED, **counts)
    write("history.html", max_listed=MAX_LISTED, **counts)
    write("model.html", evaluation=evaluation(json.loads(model["metrics"] or "{}")) if model else None)
    write("gate.html")

    by_user = defaultdict(list)
    for case in report.cases:
        by_user[case.user].append(case)
    unsupervised = {model["id"] for model in report.models if not model["supervised"]}
    for case, detail in paged:
        days = [day for day in detail.days if case.first_day <= day.day <= case.last_day]
        write(
            f"cases/{case.id}.html",
            "case.html",
            case=case,
            days=days,
            peak=next((day for day in days if day.day == case.peak_day), None),
            unsupervised=any(day.model in unsupervised for day in days),
            risk=risk_plot(case, detail, settings.alerts.min_risk),
            timeline=timeline(detail.events, settings.site),
            others=[other for other in by_user[case.user] if other is not case],
        )
