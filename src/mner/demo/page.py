"""The demo's page and its events."""

import json
import tempfile
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import gradio
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware

from ..drawing.render import Page
from ..inference.installed_pipeline import MnerPipeline
from ..processing.media.images import MEDIA_SUFFIXES
from . import in_browser
from .examples import write_examples
from .in_browser import WAITING, message
from .session import MAX_DEMO_IMAGES, TOO_MANY, Models, Request, answer
from .uploads_only import is_upload, refuse_urls

HOUR, WEEK = 3600, 7 * 24 * 3600
MAX_UPLOAD_BYTES = 200_000_000
INTRODUCTION = """# mner
Finds the names in a post and in its pictures, and shows where they are. It reads signs, screenshots, logos and \
layout, and does not recognise faces."""
Uploads = list[tuple[str, str | None]] | None


class GuardedBlocks(gradio.Blocks):
    """Gradio takes the guards and the look at launch. Here they come with the app, whoever launches it."""

    def launch(self, *arguments: Any, **settings: Any) -> Any:
        own = {
            "ssr_mode": False,
            "run_history": False,
            "footer_links": ["gradio"],
            "max_file_size": MAX_UPLOAD_BYTES,
            "app_kwargs": {"middleware": [Middleware(BaseHTTPMiddleware, dispatch=refuse_urls)]},
            "theme": gradio.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"]),  # none to fetch
            "css": in_browser.CSS,
        }
        return super().launch(*arguments, **own | settings)


def _own_thresholds(ner: MnerPipeline) -> list[str]:
    return [f"{value:.2g}" for value in (ner.options().threshold, ner.options().box_threshold)]


class Form:
    """The left column."""

    def __init__(self, models: Models) -> None:
        ner = models[models.names[0]]
        self.text = gradio.Textbox(label="Post", lines=3, placeholder="Optional if you add a picture")
        self.images = gradio.Gallery(
            label=f"Pictures or videos (up to {MAX_DEMO_IMAGES})",
            interactive=True,
            columns=MAX_DEMO_IMAGES,
            fit_columns=False,
            file_types=["image", "video", *MEDIA_SUFFIXES],
            height=170,
            object_fit="contain",
            allow_preview=False,
            buttons=[],
            elem_id="images",
        )
        self.labels = gradio.Textbox(
            label="Labels",
            lines=2,  # in a box of one line, Enter does nothing
            placeholder="drug, dose, football club",
            info="Optional. Name any types, or write one a line as `name: description`.",
        )
        self.button = gradio.Button("Find entities", variant="primary")
        picture_names = gradio.Checkbox(
            ner.options().picture_names is not False and ner.model.linker is not None,
            label="Names in the pictures",
            info="Also find the names that the text does not hold.",
        )
        watch_list = gradio.Textbox(
            label="Watch list",
            lines=2,
            info="Optional. Brands or other names, one a line, to look for in the text and the pictures.",
        )
        self.model = gradio.Dropdown(
            models.names, label="Model", info="A built-in model is downloaded when it is first chosen."
        )
        effects = {
            "Entity threshold": "Lower finds more names, and more wrong ones.",
            "Box threshold": "A box is drawn only if it is at least this likely to be right.",
        }
        self.thresholds = [
            gradio.Number(None, label=label, placeholder=own, step=0.01, info=f"{effect} Empty is the model's own.")
            for (label, effect), own in zip(effects.items(), _own_thresholds(ner), strict=True)
        ]
        self.fields = [self.text, self.images, self.labels, self.model, *self.thresholds, picture_names, watch_list]


class Result:
    """The right column. `made_from` holds the inputs of what it shows."""

    def __init__(self) -> None:
        self.page = gradio.HTML(message(WAITING), elem_id="result")
        with gradio.Column(elem_id="saving"):
            with gradio.Row():
                png = gradio.DownloadButton("Save as PNG", interactive=False)
                listing = gradio.DownloadButton("Save as JSON", interactive=False)
            with gradio.Accordion("JSON", open=False):
                entities = gradio.Code(language="json", show_label=False, interactive=False, elem_id="json")
        self.made_from = gradio.Textbox(visible=False)
        self.fields = [self.page, png, listing, entities, self.made_from]

    def refusing(self, reason: str, request: Request) -> list[Any]:
        return [message(reason, "alert"), self._download(None), self._download(None), "", json.dumps(request)]

    def showing(self, entities: list[dict[str, Any]], page: Page, request: Request, folder: Path) -> list[Any]:
        listing, png = json.dumps(entities, indent=2, ensure_ascii=False), folder / "entities.png"
        listing = listing.encode(errors="backslashreplace").decode()  # half an emoji, as JSON escapes it
        (folder / "entities.json").write_text(listing + "\n", encoding="utf-8")
        html = "".join(map(message, request.hints())) + page._repr_html_()
        try:
            page.save(png)
        except ValueError as error:
            html += message(f"There is no PNG: {error}.")
            png.unlink(missing_ok=True)
        downloads = [self._download(path if path.exists() else None) for path in (png, folder / "entities.json")]
        return [html, *downloads, listing, json.dumps(request)]

    @staticmethod
    def _download(path: Path | None) -> Any:
        return gradio.DownloadButton(value=path and str(path), interactive=path is not None)


class Demo:
    def __init__(self, models: Models) -> None:
        self.models, self.folder = models, tempfile.TemporaryDirectory(prefix="mner-demo-")
        self.examples = write_examples(Path(self.folder.name))
        # Uploads outlive any page that is still open, and all are deleted when the demo stops.
        with GuardedBlocks(title="mner", analytics_enabled=False, delete_cache=(HOUR, WEEK)) as self.app:
            gradio.Markdown(INTRODUCTION)
            with gradio.Row():
                buttons = [gradio.Button(example.title, size="md", min_width=130) for example in self.examples]
            with gradio.Row():
                with gradio.Column(scale=2):
                    self.form = Form(models)
                with gradio.Column(scale=3, elem_id="output"):
                    self.result = Result()
            self._connect(buttons)

    def tag(self, text: str | None, images: Uploads, labels: str | None, *settings: Any) -> list[Any]:
        model, threshold, box_threshold, picture_names, watch_list = settings
        paths, chosen = [path for path, _ in images or []], (model, threshold, box_threshold, bool(picture_names))
        request = Request(text or "", paths, labels or "", *chosen, watch_list or "")
        try:
            return self.result.showing(*answer(request, self.models), request, Path(self.folder.name))
        except (ValueError, OSError, ImportError) as error:
            return self.result.refusing(str(error), request)

    def thresholds_of(self, model: str) -> Any:
        """Only the placeholders change, so a visitor's own values stay."""
        try:
            return [gradio.update(placeholder=own) for own in _own_thresholds(self.models[model])]
        except (ValueError, OSError):  # the next run says why
            return gradio.skip()

    def _connect(self, buttons: list[Any]) -> None:
        form, result = self.form, self.result
        private = {"api_visibility": "private", "show_progress": "hidden"}
        one_at_a_time = {"concurrency_id": "model", "concurrency_limit": 1, "trigger_mode": "always_last"}
        in_place = {"fn": None, "outputs": [result.page, result.made_from], **private}
        check = {"js": in_browser.DROP_IF_STALE, "inputs": [result.made_from, *form.fields], **in_place}
        tag = {"fn": self.tag, "inputs": form.fields, "outputs": result.fields, **one_at_a_time}
        gradio.on([button.click for button in (form.button, *buttons)], js=in_browser.START, **in_place)
        runs = [form.button.click(**tag, api_name="tag", show_progress="hidden")]
        for button, example in zip(buttons, self.examples, strict=True):
            filled = button.click(
                lambda example=example: [example.text, example.images or None, example.labels],
                outputs=[form.text, form.images, form.labels],
                **private,
            )
            filled.failure(js=in_browser.FAIL, **in_place)
            runs.append(filled.success(**tag, **private))
        for run in runs:
            run.success(**check)  # the form may have changed while the model ran
            run.failure(js=in_browser.FAIL, **in_place)
        gradio.on([field.change for field in form.fields], **check, trigger_mode="multiple")
        self.app.load(None, outputs=form.thresholds, js="() => [null, null]", **private)  # Gradio starts them at 0
        form.images.upload(_first_few, form.images, form.images, **private)
        form.model.change(self.thresholds_of, form.model, form.thresholds, **one_at_a_time, **private)


def _first_few(images: Uploads) -> Any:
    if len(images := images or []) <= MAX_DEMO_IMAGES:
        return gradio.skip()
    left_out = ", ".join(Path(path).name for path, _ in images[MAX_DEMO_IMAGES:])
    gradio.Warning(escape(f"{TOO_MANY} Left out: {left_out}."))
    return [image for image in images[:MAX_DEMO_IMAGES] if is_upload(Path(image[0]))]


def build_demo(ner: MnerPipeline, name: str = "this model", options: Mapping[str, Any] | None = None) -> Any:
    """`options` are those of `load_pipeline`, for the built-in models that a visitor may choose."""
    return Demo(Models(ner, name, options or {})).app


def serve(
    ner: MnerPipeline, port: int, name: str = "this model", options: Mapping[str, Any] | None = None, block: bool = True
) -> Any:
    app = build_demo(ner, name, options)
    app.launch(server_name="127.0.0.1", server_port=port, share=False, prevent_thread_lock=not block)
    return app
