"""A case as an OCSF Detection Finding."""

from datetime import date, datetime, time, timedelta
from functools import cache
from importlib.metadata import version
from typing import Any
from zoneinfo import ZoneInfo

from molehunt.report.rendering import is_number, severity
from molehunt.report.views import Row

OCSF_VERSION = "1.5.0"
SEVERITY_IDS = {"low": 2, "medium": 3, "high": 4, "critical": 5}
STATUSES = {
    "open": (1, "New"),
    "confirmed": (4, "Resolved"),
    "benign": (4, "Resolved"),
    "lapsed": (5, "Archived"),
}
# OCSF's verdicts on evidence.
VERDICTS = {"confirmed": (2, "True Positive"), "benign": (5, "Benign")}


def detection_finding(case: Row, scenario: str, zone: ZoneInfo) -> dict[str, Any]:
    def start_of(day: date) -> int:
        return int(datetime.combine(day, time(), zone).timestamp() * 1000)

    level, reasons = severity(case["risk"]), case["reasons"] or []
    first, last = start_of(min(case["day"], case["peak_day"])), start_of(case["last_day"] + timedelta(1)) - 1
    status_id, status = STATUSES[case["status"]]
    data = {"peak_day": case["peak_day"].isoformat(), "reasons": reasons, "watched": case["watched"]}
    if is_number(case["uncertainty"]):
        data["uncertainty"] = case["uncertainty"]
    evidence: dict[str, Any] = {"user": {"uid": case["user"], "name": case["user"]}, "data": data}
    if case["status"] in VERDICTS:
        evidence["verdict_id"], evidence["verdict"] = VERDICTS[case["status"]]
    return {
        "category_uid": 2,
        "category_name": "Findings",
        "class_uid": 2004,
        "class_name": "Detection Finding",
        "activity_id": 1,
        "activity_name": "Create",
        "type_uid": 200401,
        "type_name": "Detection Finding: Create",
        "time": start_of(case["day"]),
        "start_time": first,
        "end_time": last,
        "message": f"{scenario}: {case['user']}",
        "is_alert": case["status"] == "open",
        "severity_id": SEVERITY_IDS[level],
        "severity": level.title(),
        "risk_score": round(case["risk"]),
        "status_id": status_id,
        "status": status,
        "status_detail": case["status"],
        "metadata": {"version": OCSF_VERSION, "product": _product()},
        "finding_info": {
            "uid": case["id"],
            "title": scenario,
            "desc": "\n".join(reasons),
            "types": ["Insider Threat"],
            "first_seen_time": first,
            "last_seen_time": last,
            "analytic": {"name": "molehunt", "type_id": 4, "type": "Learning (ML/DL)"},
        },
        "evidences": [evidence],
    }


@cache
def _product() -> dict[str, str]:
    return {"name": "molehunt", "vendor_name": "molehunt", "version": version("molehunt")}
