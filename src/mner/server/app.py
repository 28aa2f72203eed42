"""The server's routes, as an ASGI app that uvicorn and Ray Serve both run."""

import json
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from hmac import compare_digest
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..inference.installed_pipeline import MnerPipeline
from .batcher import Batcher
from .bodies import parse_body, read_body
from .monitoring import Metrics
from .openapi import describe
from .service import Service
from .settings import Refusal, Settings

logger = logging.getLogger(__name__)
Method = Callable[[dict[str, Any], int], Awaitable[list[Any]]]
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def _reply(content: object, status: int = 200) -> Response:
    """In ASCII, which can also carry half an emoji."""
    return Response(json.dumps(content), status, HEADERS.get(status), "application/json")


class Gate:
    """Lets a request in, or refuses it before its body is read, and turns what happens into an answer."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.settings, self.metrics, self.accepted = settings, metrics, 0
        metrics.queue.set_function(lambda: self.accepted)

    def check_key(self, request: Request) -> None:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        wanted = self.settings.api_key
        if wanted and not (scheme.lower() == "bearer" and compare_digest(key.encode("latin-1"), wanted.encode())):
            raise Refusal(401, "send the API key in the header `Authorization: Bearer KEY`")

    async def _accept(self, request: Request, method: Method) -> list[Any]:
        limits = self.settings.limits
        self.check_key(request)
        if self.accepted >= limits.max_queue:
            raise Refusal(503, f"the queue is full, with {limits.max_queue:,} requests; try again")
        self.accepted += 1
        try:
            body = await read_body(request, limits.max_body_bytes)
            return await method(await parse_body(request, body, limits), len(body))
        finally:
            self.accepted -= 1

    def route(self, method: Method) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            started = time.perf_counter()
            try:
                response = _reply(await self._accept(request, method))
            except Refusal as refusal:
                response = _reply({"error": str(refusal)}, refusal.status)
            except ClientDisconnect:
                response = _reply({"error": "the client left before its body had arrived"}, 400)
            except Exception:
                logger.exception(f"/{method.__name__} failed")
                response = _reply({"error": "the server failed; its log has the cause"}, 500)
            self.metrics.answered(method.__name__, response.status_code, time.perf_counter() - started)
            return response

        return answer


def build_app(ner: MnerPipeline, settings: Settings) -> FastAPI:
    metrics = Metrics()
    gate, service = Gate(settings, metrics), Service(ner, settings, Batcher(metrics.batch.observe))
    app = FastAPI(title="mner", version=version("mner"), redoc_url=None)
    for method in (service.entities, service.link, service.spot):
        app.add_api_route(f"/{method.__name__}", gate.route(method), methods=["POST"], name=method.__name__)
    # Hugging Face's clients post to the address that they are given.
    app.add_api_route("/", gate.route(service.entities), methods=["POST"], include_in_schema=False)

    @app.get("/health", summary="Says that the model is loaded, and states the limits")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "fetch_urls": settings.fetch_urls, "limits": asdict(settings.limits)}

    @app.get("/metrics", summary="Counts and timings for Prometheus", response_class=Response)
    async def prometheus(request: Request) -> Response:
        gate.check_key(request)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(Refusal)
    async def refused(_: Request, refusal: Refusal) -> Response:
        return _reply({"error": str(refusal)}, refusal.status)

    @app.exception_handler(HTTPException)
    async def no_such_route(_: Request, error: HTTPException) -> Response:
        return _reply({"error": f"{error.detail}; GET /docs lists the routes"}, error.status_code)

    describe(app, settings)
    return app
