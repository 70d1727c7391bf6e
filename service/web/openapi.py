"""The OpenAPI description, made from the endpoints' own types."""

from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from harkback import __version__
from harkback.service import http_errors
from harkback.service.endpoint import Endpoint

_REF = "#/components/schemas/{model}"


def describe(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    types: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = []
    for endpoint in endpoints:
        types.append((endpoint.path, "validation", TypeAdapter(endpoint.request)))
        types.append((endpoint.path, "serialization", TypeAdapter(endpoint.result)))
    for _, _, adapter in types:
        adapter.rebuild()
    schemas, shared = TypeAdapter.json_schemas(types, ref_template=_REF)
    refusals = {
        str(status): {"description": meaning, **_json({"$ref": _REF.format(model="Fault")})}
        for status, meaning in http_errors.MEANINGS.items()
    }
    paths = {
        endpoint.path: {
            "post": {
                "operationId": endpoint.path.removeprefix("/v1").strip("/").replace("/", "_"),
                "summary": endpoint.summary.partition("\n")[0],
                "tags": ["owner" if endpoint.path.startswith("/v1/") else "adapters"],
                "requestBody": {"required": True, **_json(schemas[endpoint.path, "validation"])},
                "responses": {
                    "200": {"description": "Done.", **_json(schemas[endpoint.path, "serialization"])},
                    **refusals,
                },
            }
        }
        for endpoint in endpoints
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Harkback", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": {**shared["$defs"], "Fault": http_errors.SCHEMA},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
