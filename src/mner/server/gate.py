"""Lets a request in or refuses it, before FastAPI parses it, and turns whatever happens into an answer."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from hmac import compare_digest

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message, Scope

from .monitoring import Metrics
from .settings import BODY_SECONDS, Refusal, Settings, check_limit

logger = logging.getLogger(__name__)
Handler = Callable[[Request], Awaitable[Response]]
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
CAUSES = {"extra_forbidden": "unknown key", "model_attributes_type": "must be an object"}
MULTIPART = "multipart/form-data"


def is_form(scope: Scope) -> bool:
    return Headers(scope=scope).get("content-type", "").lower().startswith(MULTIPART)


def reply(content: object, status: int = 200) -> Response:
    """In ASCII, which can also carry half an emoji."""
    return Response(json.dumps(content), status, HEADERS.get(status), "application/json")


def _invalid(error: RequestValidationError | ValidationError) -> Response:
    """Names the place, and never repeats the value, which may be a whole image."""
    first = error.errors()[0]
    place = ".".join(str(part)[:40] for part in first["loc"][:8]).removeprefix("body.")
    if first["type"] == "json_invalid" and place.isdigit():
        return reply({"error": f"the body is not JSON at character {place}: {first['ctx']['error']}"}, 400)
    return reply({"error": f"{place}: {CAUSES.get(first['type'], first['msg']).removeprefix('Value error, ')}"}, 422)


async def _unless_client_leaves(request: Request, work: Awaitable[Response]) -> Response:
    """Once the body is read, the only message still to come is that the client has left."""
    answer, left = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answer, left], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientDisconnect
        return answer.result()
    finally:
        answer.cancel()
        left.cancel()


class Gate:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.settings, self.limits, self.metrics = settings, settings.limits, metrics
        self.accepted, self.arriving = 0, 0  # requests, and bytes
        metrics.queue.set_function(lambda: self.accepted)
        metrics.arriving.set_function(lambda: self.arriving)

    def check_key(self, request: Request) -> None:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        wanted = self.settings.api_key
        if wanted and not (scheme.lower() == "bearer" and compare_digest(key.encode("latin-1"), wanted.encode())):
            raise Refusal(401, "send the API key in the header `Authorization: Bearer KEY`")

    def _check_room(self) -> None:
        if self.accepted >= self.limits.max_queue:
            raise Refusal(503, f"the queue is full, with {self.limits.max_queue:,} requests; try again")

    async def _read(self, request: Request) -> Request:
        """The same request, with its whole body at hand. Until then it counts only by the bytes that it has sent."""
        body, limit = bytearray(), self.limits.max_body_bytes
        check_limit("bytes in the body", int(request.headers.get("content-length", 0)), limit)
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self.arriving += len(chunk)
                    check_limit("bytes in the body so far", len(body), limit)
                    if self.arriving > self.limits.max_queue * limit:
                        raise Refusal(503, "too many large bodies are arriving at once; try again")
        except TimeoutError:
            raise Refusal(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None
        finally:
            self.arriving -= len(body)
        if not body:
            raise Refusal(400, "the body is empty")
        if not is_form(request.scope):  # `fetch` calls its JSON text/plain, and `curl -d` a form
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
        whole = asyncio.Queue[Message]()
        whole.put_nowait({"type": "http.request", "body": bytes(body)})
        return Request(request.scope, whole.get)

    async def _accept(self, handler: Handler, request: Request) -> Response:
        self.check_key(request)
        self._check_room()
        whole = await self._read(request)
        self._check_room()
        self.accepted += 1
        try:
            return await _unless_client_leaves(request, handler(whole))
        finally:
            self.accepted -= 1

    async def answer(self, route: str, handler: Handler, request: Request) -> Response:
        started = time.perf_counter()
        try:
            response = await self._accept(handler, request)
        except Refusal as refusal:
            response = reply({"error": str(refusal)}, refusal.status)
        except HTTPException as error:
            response = reply({"error": f"the body cannot be parsed: {error.__cause__ or error.detail}"}, 400)
        except (RequestValidationError, ValidationError) as error:
            response = _invalid(error)
        except ClientDisconnect:
            response = reply({"error": "the client left"}, 499)
        except Exception:
            logger.exception(f"/{route} failed")
            response = reply({"error": "the server failed; its log has the cause"}, 500)
        self.metrics.answered(route, response.status_code, time.perf_counter() - started)
        return response
