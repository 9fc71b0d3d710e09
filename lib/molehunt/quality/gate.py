"""Runs suites in Great Expectations, and writes its Data Docs."""

import os
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from molehunt.quality.suites import Check, Severity, Suite


class Failure(NamedTuple):
    day: date
    severity: Severity
    message: str


def validate(suites: Iterable[Suite], data_docs: Path) -> list[Failure]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx

    from molehunt.quality.data_docs import build, site_config

    context = _context(site_config(data_docs))
    source = context.data_sources.add_pandas("daily profiles")
    failures = []
    for suite in suites:
        if suite.rows.empty or not suite.checks:
            continue
        expectations = gx.ExpectationSuite(suite.name, [_expectation(check) for check in suite.checks])
        batch = source.add_dataframe_asset(suite.name).add_batch_definition_whole_dataframe("new days")
        definition = gx.ValidationDefinition(
            name=suite.name, data=batch, suite=context.suites.add(expectations)
        )
        outcome = context.validation_definitions.add(definition).run(
            batch_parameters={"dataframe": suite.rows.reset_index(drop=True)},
            result_format="COMPLETE",
            run_id=gx.RunIdentifier(run_name=f"{suite.rows.index.min()} to {suite.rows.index.max()}"),
        )
        checks = {check.column: check for check in suite.checks}
        for result in outcome.results:
            if not result.success:
                failures += _failures(
                    suite, checks[result.expectation_config.kwargs["column"]], result.result
                )
    build(context, data_docs)
    return failures


def _failures(suite: Suite, check: Check, result: dict[str, Any]) -> list[Failure]:
    values = suite.rows[check.column].iloc[result["unexpected_index_list"]]
    return [Failure(day, check.severity, check.failure.format(value)) for day, value in values.items()]


def _expectation(check: Check) -> Any:
    from great_expectations.expectations import ExpectColumnValuesToBeBetween

    return ExpectColumnValuesToBeBetween(
        column=check.column,
        min_value=check.lowest,
        max_value=check.highest,
        severity="critical" if check.severity == "error" else "warning",
    )


def _context(site: dict[str, Any]) -> Any:
    import great_expectations as gx
    from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults

    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        data_docs_sites={"molehunt": site},
        analytics_enabled=False,
        progress_bars={"globally": False},
    )
    return gx.get_context(project_config=config, mode="ephemeral")
