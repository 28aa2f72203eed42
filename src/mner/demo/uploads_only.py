"""Keeps a request from naming a path or a URL in place of an upload."""

import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response


def is_upload(path: Path) -> bool:
    """Gradio's gallery passes on any path that comes without the mark of a file."""
    folder = Path(os.environ.get("GRADIO_TEMP_DIR") or Path(tempfile.gettempdir(), "gradio"))
    return path.resolve().is_relative_to(folder.resolve())


def _names_a_url(body: bytes) -> bool:
    paths = []

    def note(value: dict[str, Any]) -> None:
        paths.append(str(value.get("path")))

    with suppress(ValueError, RecursionError):  # Gradio cannot read it either
        json.loads(body, object_hook=note)
    return any("://" in path for path in paths)


async def refuse_urls(request: Request, call_next: RequestResponseEndpoint) -> Response:
    """A middleware, since Gradio downloads a public URL given for a component of any kind before the app sees it."""
    streamed = request.url.path.endswith("/upload") and "multipart/" in request.headers.get("content-type", "")
    if request.method == "POST" and not streamed and _names_a_url(await request.body()):
        return JSONResponse({"error": "The demo fetches no URL; upload the image."}, 422)
    return await call_next(request)
