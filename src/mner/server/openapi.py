"""Adds the bodies to the OpenAPI document. FastAPI cannot see them, since the routes read their own."""

from dataclasses import fields
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from .schemas import EntitiesBody, Entity, Failure, LinkBody, Linked, SpotBody, Spotted
from .settings import Settings

REFERENCE = "#/components/schemas/{model}"
TEXT = {"type": "string"}
FORM = {
    "text": TEXT,
    "image": {"type": "array", "items": {"type": "string", "format": "binary"}},
    "names": {"type": "array", "items": TEXT},
    "entities": TEXT | {"description": "As JSON"},
    "parameters": TEXT | {"description": "As JSON"},
}
ROUTES: dict[str, tuple[str, type[BaseModel], type[BaseModel], list[str]]] = {
    "/entities": ("Finds the entities of one post or many, and their boxes", EntitiesBody, Entity, ["text"]),
    "/link": ("Gives boxes to entities that were found elsewhere", LinkBody, Linked, ["text", "entities"]),
    "/spot": ("Finds which of some names an image shows", SpotBody, Spotted, ["names"]),
}


def _as_json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}


def describe(app: FastAPI, settings: Settings) -> None:
    models: list[type[BaseModel]] = [
        Failure,
        *(model for _, body, item, _ in ROUTES.values() for model in (body, item)),
    ]
    references, definitions = models_json_schema([(model, "validation") for model in models], ref_template=REFERENCE)
    schemas = {model: reference for (model, _), reference in references.items()}
    limits = [
        f"- `{limit.name}`: {getattr(settings.limits, limit.name):,} {limit.metadata['help']}"
        for limit in fields(settings.limits)
    ]
    app.description = "\n".join(["Finds the named entities in a post, and where they are in its image.", "", *limits])
    document = app.openapi()  # FastAPI keeps this dict, and serves it
    document["components"] = {"schemas": definitions["$defs"]}
    for path, (summary, body, item, form_fields) in ROUTES.items():
        form = {"type": "object", "properties": {name: FORM[name] for name in (*form_fields, "image", "parameters")}}
        answer: dict[str, Any] = {"type": "array", "items": schemas[item]}
        if body is EntitiesBody:
            answer = {"anyOf": [answer, {"type": "array", "items": answer}]}
        content = _as_json(schemas[body]) | {"multipart/form-data": {"schema": form}}
        document["paths"][path]["post"] |= {
            "summary": summary,
            "requestBody": {"required": True, "content": content},
            "responses": {
                "200": {"description": "What the pipeline returns", "content": _as_json(answer)},
                "4XX": {"description": "The request is refused", "content": _as_json(schemas[Failure])},
                "503": {"description": "The queue is full", "content": _as_json(schemas[Failure])},
            },
        }
    if settings.api_key:
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"], document["paths"]["/health"]["get"]["security"] = [{"key": []}], []
