"""schemathesis over the API. Every request is sent twice: as the owner, and as a guest."""

import copy
import json
import os
import random
from collections import Counter
from contextlib import suppress
from typing import Any
from unittest import SkipTest

import httpx

from benchmarks.drills.load import compare
from benchmarks.drills.stage import Outcome, Stage

SEED = int(os.environ.get("DRILL_SEED", "1"))
EXAMPLES = int(os.environ.get("DRILL_EXAMPLES", "6"))
API = "/api/v1/"
# These would have the instance contact an address that the fuzzer made up.
LEFT_OUT_SOURCES, LEFT_OUT_ROUTE = {"web"}, ("peers/", "post")

_TOOL_SCHEMAS = """
import json
from contextsite.agent import toolset
from contextsite.identity import accounts
tools = toolset.toolset(accounts.owner_caller("command"))
print(json.dumps({name: tool.schema() for name, tool in tools.items()}))
"""
_RECORDS = [
    {"op": "save_contact", "name": "Ana Ruiz", "company": "Globex", "emails": ["ana@globex.example"]},
    {"op": "save_project", "name": "Atlas"},
    {"op": "save_note", "title": "Pricing", "contacts": ["Ana Ruiz"]},
    {"op": "save_reminder", "title": "Renew the lease", "due": "next Friday"},
    {"op": "save_meeting", "title": "Review", "starts_at": "tomorrow 10am"},
    {"op": "save_collection", "name": "Candidates", "fields": [{"name": "stage"}]},
    {"op": "save_record", "collection": "Candidates", "title": "Cleo"},
]


def _document(stage: Stage) -> dict[str, Any]:
    """The published schema, with a route for each source that spells out its own filters and operations."""
    document = stage.owner.get("schema/?format=json").raise_for_status().json()
    tools, paths = json.loads(stage.instance.run("shell", "-v0", "-c", _TOOL_SCHEMAS).stdout), document["paths"]
    del paths[API + LEFT_OUT_ROUTE[0]][LEFT_OUT_ROUTE[1]]
    for verb in ("query", "update"):
        general = paths.pop(f"{API}sources/{{source}}/{verb}/")["post"]
        for name, schema in tools.items():
            if name.startswith(f"{verb}_") and (source := name.removeprefix(f"{verb}_")) not in LEFT_OUT_SOURCES:
                body = {"required": True, "content": {"application/json": {"schema": schema}}}
                special = {**copy.deepcopy(general), "operationId": name, "parameters": [], "requestBody": body}
                paths[f"{API}sources/{source}/{verb}/"] = {"post": special}
    return document


def _real_values(stage: Stage, path: str) -> list[dict[str, Any]]:
    """The rows that a route with an id could be about, so that not every request ends at a 404."""
    listing = stage.owner.get(path.removeprefix(API).partition("{")[0]) if "{" in path else None
    return listing.json()["results"] if listing and listing.is_success else []


def fuzz(stage: Stage) -> Outcome:
    import hypothesis
    import schemathesis
    from hypothesis.errors import Unsatisfiable

    notes = stage.fence_notes()
    if not all(f"fenced {process.pid}" in notes for process in stage.instance.children().values()):
        return Outcome("Not run.", ["the instance is not fenced in"])
    stage.owner.post("sources/crm/update/", json={"changes": _RECORDS}).raise_for_status()
    event = {"op": "save_event", "title": "Review", "start": "tomorrow 10am"}
    stage.owner.post("sources/calendar/update/", json={"changes": [event]}).raise_for_status()
    accepted = [stage.guest.post("updates/", json={"title": "Ready"}).json()["id"]]
    operations = [result.ok() for result in schemathesis.openapi.from_dict(_document(stage)).get_all_operations()]
    # Last come the routes that take away what the others need.
    operations.sort(key=lambda operation: operation.method.lower() == "delete" or operation.path.endswith("/block/"))
    statuses: Counter[int] = Counter()
    failures: dict[str, str] = {}
    chance, tried = random.Random(SEED), set()

    def send(case: Any, rows: list[dict[str, Any]]) -> None:
        if rows and chance.random() < 0.8:
            row = chance.choice(rows)
            case.path_parameters = {name: row.get(name, 1) for name in case.path_parameters}
        for role, client in (("owner", stage.owner), ("guest", stage.guest)):
            headers = {"Authorization": client.headers["Authorization"]}
            answer = case.call(base_url=stage.instance.url, headers=headers, timeout=60, allow_redirects=False)
            statuses[answer.status_code] += 1
            tried.add(case.operation.label)
            if answer.status_code >= 500:
                asked = f"{case.path_parameters} {case.query} {case.body}"
                failures.setdefault(f"{answer.status_code} from {case.operation.label} as {role}", ascii(asked)[:400])
            elif answer.status_code == 201 and case.operation.label == f"POST {API}updates/":
                accepted.append(answer.json()["id"])

    for operation in operations:
        rows = _real_values(stage, operation.path)
        for mode in schemathesis.GenerationMode:

            @hypothesis.seed(SEED)
            @hypothesis.settings(
                max_examples=EXAMPLES,
                database=None,
                deadline=None,
                phases=[hypothesis.Phase.generate],
                suppress_health_check=list(hypothesis.HealthCheck),
            )
            @hypothesis.given(case=operation.as_strategy(generation_mode=mode))
            def attempt(case: Any) -> None:
                send(case, rows)  # noqa: B023

            # A route that takes nothing cannot be given anything wrong.
            with suppress(Unsatisfiable, SkipTest):
                attempt()

    misses = [f"{failure}: {asked}" for failure, asked in failures.items()]
    misses += [f"{operation.label} was never called" for operation in operations if operation.label not in tried]
    misses += compare("updates", accepted, Counter(one["id"] for one in stage.rows("updates/")))
    misses += ["it tried to reach another host"] * any(note.startswith("refused") for note in stage.fence_notes())
    good = sum(count for status, count in statuses.items() if httpx.codes.is_success(status))
    return Outcome(f"{statuses.total():,} requests to {len(operations)} operations; {good:,} succeeded.", misses)
