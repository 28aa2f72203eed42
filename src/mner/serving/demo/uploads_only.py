"""Gradio downloads a public URL that a request gives in place of an upload, for a component of any kind."""

import json
from contextlib import suppress
from typing import Any

from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response


def _names_a_url(body: bytes) -> bool:
    paths = []

    def note(value: dict[str, Any]) -> None:
        paths.append(str(value.get("path")))

    with suppress(ValueError, RecursionError):  # Gradio cannot read it either
        json.loads(body, object_hook=note)
    return any("://" in path for path in paths)


async def refuse_urls(request: Request, call_next: RequestResponseEndpoint) -> Response:
    """A middleware. Uploads pass unread, since Gradio streams them to disk within its own size limit."""
    is_upload = request.url.path.endswith("/upload") and "multipart/" in request.headers.get("content-type", "")
    if request.method == "POST" and not is_upload and _names_a_url(await request.body()):
        return JSONResponse({"error": "The demo fetches no URL; upload the image."}, 422)
    return await call_next(request)
