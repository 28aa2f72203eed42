"""The server's routes, as an ASGI app that uvicorn and Ray Serve both run."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Form, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.routing import Match
from starlette.types import Scope

from ..inference.installed_pipeline import MnerPipeline
from . import schemas
from .gate import MULTIPART, Gate, is_form, reply
from .monitoring import Metrics
from .service import Service
from .settings import Refusal, Settings

SUMMARY = "Finds the named entities in a post, and where they are in its image. `GET /health` states the limits."


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Any]:
        handler = super().get_route_handler()

        async def gated(request: Request) -> Response:
            return await request.app.state.gate.answer(self.name, handler, request)

        return gated


class FormRoute(JsonRoute):
    """Stands before the JSON route of the same path, and takes the forms."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return super().matches(scope) if is_form(scope) else (Match.NONE, {})


def _add_post(app: FastAPI, path: str, method: Any, body_model: Any, form_model: Any, answer_model: Any) -> None:
    settings = app.state.gate.settings

    async def within_limits(request: Request) -> None:
        settings.limits.check(await request.json())

    async def from_json(body: body_model, _: Annotated[None, Depends(within_limits)]) -> Response:
        return reply(await method(body))

    async def from_form(form: Annotated[form_model, Form()], request: Request) -> Response:
        if len((await request.form()).getlist("text")) > 1:
            raise Refusal(422, "the form has text twice; send several posts as JSON")
        settings.limits.check(given := await form.as_body())
        return reply(await method(body_model.model_validate(given)))

    add = partial(app.router.add_api_route, path, methods=["POST"], name=method.__name__)
    add(from_form, route_class_override=FormRoute, include_in_schema=False)
    add(
        from_json,
        route_class_override=JsonRoute,
        include_in_schema=path != "/",
        description=method.__doc__,
        response_model=answer_model,
        responses={status: {"model": schemas.Failure} for status in ("4XX", 503)},
        dependencies=[Depends(HTTPBearer(auto_error=False))] if settings.api_key else [],
        openapi_extra={"requestBody": {"content": {MULTIPART: {"schema": form_model.model_json_schema()}}}},
    )


def build_app(ner: MnerPipeline, settings: Settings) -> FastAPI:
    metrics = Metrics()
    gate, service = Gate(settings, metrics), Service(ner, settings, metrics.batch.observe)
    app = FastAPI(
        title="mner",
        version=version("mner"),
        description=SUMMARY,
        redoc_url=None,
        form_limits={"max_part_size": settings.limits.max_body_bytes},
    )
    app.state.gate, app.state.service = gate, service
    found = list[schemas.Entity] | list[list[schemas.Entity]]
    for path in ("/entities", "/"):  # Hugging Face's clients post to the address that they are given
        _add_post(app, path, service.entities, schemas.EntitiesBody, schemas.EntitiesForm, found)
    _add_post(app, "/link", service.link, schemas.LinkBody, schemas.LinkForm, list[schemas.Linked])
    _add_post(app, "/spot", service.spot, schemas.SpotBody, schemas.SpotForm, list[schemas.Spotted])

    @app.get("/health", summary="Says that the model is loaded, and states the limits")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "fetch_urls": settings.fetch_urls, "limits": asdict(settings.limits)}

    @app.get("/metrics", summary="Counts and timings for Prometheus", response_class=Response)
    async def prometheus(request: Request) -> Response:
        gate.check_key(request)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(Refusal)
    async def refused(_: Request, refusal: Refusal) -> Response:
        return reply({"error": str(refusal)}, refusal.status)

    @app.exception_handler(HTTPException)
    async def no_such_route(_: Request, error: HTTPException) -> Response:
        return reply({"error": f"{error.detail}; GET /docs lists the routes"}, error.status_code)

    return app
