"""JSON schemas for models. They are sent with every call, so they hold only what helps to fill them in."""

from functools import cache
from typing import Any

from pydantic import BaseModel

# Limits are enforced all the same, and a call that breaks one is told which.
_KEPT = ("type", "description", "enum", "required", "default")


@cache
def compact_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    compact = _compact(schema, schema.get("$defs", {}))
    compact.pop("description", None)
    return {"type": "object", "properties": {}, **compact}


def _compact(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        node = {**definitions[node["$ref"].rpartition("/")[2]], **node}
    result = {key: node[key] for key in _KEPT if node.get(key) not in (None, "", [], {}, False)}
    if "description" in result:
        result["description"] = " ".join(result["description"].split())
    if "const" in node:
        result = {"enum": [node["const"]]}
    if branches := node.get("anyOf") or node.get("oneOf"):
        options = [_compact(branch, definitions) for branch in branches if branch.get("type") != "null"]
        result = {**(options[0] if len(options) == 1 else {"anyOf": options}), **result}
    if "items" in node:
        result["items"] = _compact(node["items"], definitions)
    if "properties" in node:
        fields = {name: field for name, field in node["properties"].items() if not field.get("hidden")}
        result["properties"] = {name: _compact(field, definitions) for name, field in fields.items()}
        if constants := [name for name, field in fields.items() if "const" in field]:
            result["required"] = list(dict.fromkeys([*constants, *result.get("required", [])]))
    return result
