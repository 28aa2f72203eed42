"""Reads a request's body, as JSON or as a form with uploads, within the limits."""

import asyncio
import json
from collections.abc import AsyncGenerator
from typing import Any, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from .settings import BODY_SECONDS, Limits, Refusal, check_limit

Model = TypeVar("Model", bound=BaseModel)
JSON_FIELDS, REPEATED_FIELDS = ("parameters", "entities"), ("image", "names")
FORM_FIELDS = ("text", *REPEATED_FIELDS, *JSON_FIELDS)


async def read_body(request: Request, limit: int) -> bytes:
    """A declared length past the limit is refused unread, and any other body as soon as it passes it."""
    check_limit("bytes in the body", int(request.headers.get("content-length", 0)), limit)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                check_limit("bytes in the body so far", len(body), limit)
    except TimeoutError:
        raise Refusal(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None
    return bytes(body)


def _not_json(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")


def _json(data: str | bytes, what: str) -> Any:
    try:
        return json.loads(data, parse_constant=_not_json)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"{what} is not JSON: {error}") from None


async def _form(request: Request, body: bytes) -> dict[str, Any]:
    """A form holds one input. It is given the shape of the JSON body."""

    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    try:
        form = await MultiPartParser(request.headers, stream(), max_part_size=len(body)).parse()
    except (MultiPartException, ValueError) as error:
        raise Refusal(400, f"the form cannot be read: {error}") from None
    inputs: dict[str, Any] = {}
    try:
        for name, part in form.multi_items():
            if name not in FORM_FIELDS:
                raise Refusal(422, f"unknown form field {name[:40]!r}; accepted: {', '.join(FORM_FIELDS)}")
            value = part if isinstance(part, str) else await part.read()
            if name in REPEATED_FIELDS:
                inputs.setdefault(name, []).append(value)
            elif name in inputs:
                raise Refusal(422, f"the form has {name} twice; send several posts as JSON")
            else:
                inputs[name] = _json(value, name) if name in JSON_FIELDS else value
    finally:
        await form.close()
    return {"parameters": inputs.pop("parameters", None), "inputs": inputs}


async def parse_body(request: Request, body: bytes, limits: Limits) -> dict[str, Any]:
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    given = await _form(request, body) if is_form else _json(body, "the body")
    if not isinstance(given, dict):
        raise Refusal(422, 'the body must be an object: {"inputs": ..., "parameters": {...}}')
    if isinstance(given.get("inputs"), list):
        check_limit("posts in the request", len(given["inputs"]), limits.max_posts)
    check_limit("characters in the request", _characters(given, limits.max_characters), limits.max_characters)
    return given


def _characters(given: dict[str, Any], limit: int) -> int:
    """All the text but the images, counted until it passes the limit. No value counts for less than one."""
    count, pending = 0, list[tuple[object, int]]([(given, 0)])
    while pending and count <= limit:
        value, depth = pending.pop()
        if depth > 20:
            raise Refusal(422, "the body is nested more than 20 deep")
        count += len(value) if isinstance(value, str | list | dict) else 0
        if count <= limit and isinstance(value, list):
            pending += [(item, depth + 1) for item in value]
        elif count <= limit and isinstance(value, dict):
            for key, item in value.items():
                if key == "labels" and isinstance(item, dict):  # a label may be called "image"
                    item = [*item, *item.values()]
                if key != "image":
                    pending.append((item, depth + 1))
                elif isinstance(item, list):
                    count += len(item)
    return count


def validated(model: type[Model], given: dict[str, Any]) -> Model:
    """The error names the place, and never repeats the value, which may be a whole image."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors(include_input=False, include_url=False)[0]
        cause = {"extra_forbidden": "unknown key", "model_type": "must be an object"}.get(first["type"], first["msg"])
        place = ".".join(str(part)[:40] for part in first["loc"])
        raise Refusal(422, f"{place}: {cause.removeprefix('Value error, ')}") from None
