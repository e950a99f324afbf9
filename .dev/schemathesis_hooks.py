"""Gets generated input past the rules that no schema can state, and keeps it off the run's own user."""

import zlib
from datetime import datetime, timedelta

import schemathesis


def fit_terms(terms):
    terms["scope"] = {"type": "namespaces", "namespaces": ["shop-staging"]}
    # Dozens of plans in force would slow the sandbox down.
    terms["requireApproval"] = True
    terms["policies"] = [{"templateID": "block-delete"}]
    for field in ("exclusions", "extraKinds", "participantsIDs"):
        terms.pop(field, None)
    if terms.get("recurrence"):
        terms.update(timeMode="recurring", timeRange=None)
        terms["recurrence"].update(timeZone="Europe/Berlin", windows=terms["recurrence"]["windows"][:1])
    else:
        terms["timeMode"] = "time_range" if terms.get("timeRange") else "permanent"


def fit_period(query):
    try:
        query["to"] = (datetime.fromisoformat(query["from"]) + timedelta(days=20)).isoformat()
    except (OverflowError, ValueError):
        pass


@schemathesis.hook
def map_case(_context, case):
    is_valid = case.meta is not None and case.meta.generation.mode.is_positive
    if not is_valid or zlib.crc32(repr((case.body, case.query)).encode()) % 4 == 0:
        return case
    if case.operation.label in ("POST /api/v1/plans", "POST /api/v1/plan-previews"):
        fit_terms(case.body)
    if isinstance((case.query or {}).get("from"), str):
        fit_period(case.query)
    return case


def without_own_user(value):
    if isinstance(value, dict):
        return {key: without_own_user(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_own_user(item) for item in value]
    return "nobody" if isinstance(value, str) and "fuzzer-example-com" in value.lower() else value


@schemathesis.hook
def before_call(_context, case, _options):
    if case.method.upper() != "GET":
        for part in ("path_parameters", "body"):
            given = getattr(case, part)
            if (harmless := without_own_user(given)) != given:
                setattr(case, part, harmless)
