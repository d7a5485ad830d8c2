"""Holds requests to the discovery documents that come with Google's client library."""

import json
import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

from googleapiclient.discovery_cache import get_static_doc

_TYPES = {"string": str, "boolean": bool, "integer": int, "number": int | float, "array": list, "object": dict}


class Refusal(Exception):
    """An error that Google would answer with."""

    def __init__(self, status, reason, message=""):
        self.status, self.reason, self.message = status, reason, message or reason

    @property
    def body(self):
        errors = [{"domain": "global", "reason": self.reason, "message": self.message}]
        return {"error": {"code": self.status, "message": self.message, "errors": errors}}


@dataclass
class Method:
    document: dict
    spec: dict
    route: re.Pattern

    def check(self, request):
        known = {**self.document["parameters"], **self.spec.get("parameters", {})}
        for name in request.query:
            assert name in known, f"{self.spec['id']} has no parameter {name}."
            assert known[name].get("repeated") or len(request.query_list(name)) == 1, f"{name} is repeated."
            for value in request.query_list(name):
                is_text = known[name]["type"] == "string"
                self._check_value(value if is_text else json.loads(value), known[name], name)
        if "request" in self.spec:
            self._check_value(request.json, self.spec["request"], "body")
        else:
            assert not request.body, f"{self.spec['id']} takes no body."

    def _check_value(self, value, schema, where):
        schema = self.document["schemas"].get(schema.get("$ref"), schema)
        if value is None or schema["type"] == "any":  # A null clears a field.
            return
        assert isinstance(value, _TYPES[schema["type"]]), f"{where} must be of type {schema['type']}."
        assert value in schema.get("enum", [value]), f"{where} cannot be {value!r}."
        if schema.get("format") == "date-time":
            assert datetime.fromisoformat(value).tzinfo, f"{where} needs an offset."
        elif schema.get("format") == "date":
            date.fromisoformat(value)
        elif schema["type"] == "array":
            for item in value:
                self._check_value(item, schema["items"], f"{where}[]")
        elif schema["type"] == "object":
            for name, item in value.items():
                inner = schema.get("properties", {}).get(name) or schema.get("additionalProperties")
                assert inner, f"{where} has no field {name}."
                self._check_value(item, inner, f"{where}.{name}")


def _specs(resource):
    yield from resource.get("methods", {}).values()
    for inner in resource.get("resources", {}).values():
        yield from _specs(inner)


@cache
def _methods():
    documents = [json.loads(get_static_doc(*api)) for api in (("gmail", "v1"), ("calendar", "v3"))]
    return [
        Method(document, spec, re.compile(re.sub(r"{\+?(\w+)}", r"(?P<\1>[^/]+)", path)))
        for document in documents
        for spec in _specs(document)
        for path in [f"/{document['servicePath']}{spec['path']}"]
    ]


def match(request):
    """The method that a request calls, and the parameters in its path."""
    for method in _methods():
        if method.spec["httpMethod"] == request.method and (found := method.route.fullmatch(request.path)):
            return method, found.groupdict()
    raise AssertionError(f"Google has no {request.method} {request.path}.")
