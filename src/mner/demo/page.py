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

from ..drawing.render import Page, render
from ..inference.installed_pipeline import MnerPipeline
from ..processing.media.images import MAX_IMAGE_BYTES
from .examples import write_examples
from .session import MAX_DEMO_IMAGES, Models, check_text, open_uploads, parse_labels
from .uploads_only import refuse_urls

HOUR, WEEK = 3600, 7 * 24 * 3600
INTRODUCTION = """# mner
Finds the named entities in a post, and shows where they are in its images. It reads signs, logos and layout, and \
does not recognise faces."""
WAITING = "Pick an example, or type a post and press Find entities."
CHANGED = "The input has changed. Press Find entities."
FAILED = "That failed. The terminal that runs the demo has the cause."
CSS = """.gradio-container { --block-info-text-color: var(--body-text-color) }
#result .html-container { padding: 0 }
#result .mner { margin: 0 }
#result .message { padding: 2em 1em; border: 1px dashed #888; border-radius: 8px; text-align: center }
#result [role=alert] { border: 2px solid #d9480f }"""
Uploads = list[tuple[str, str | None]] | None


def _message(text: str, role: str = "status") -> str:
    return f'<div class="message" role="{role}">{escape(text)}</div>'


class GuardedBlocks(gradio.Blocks):
    """Gradio takes the guards and the look at launch. Here they come with the app, whoever launches it."""

    def launch(self, *arguments: Any, **settings: Any) -> Any:
        own = {
            "ssr_mode": False,
            "run_history": False,
            "footer_links": ["gradio"],
            "max_file_size": MAX_IMAGE_BYTES,
            "app_kwargs": {"middleware": [Middleware(BaseHTTPMiddleware, dispatch=refuse_urls)]},
            "theme": gradio.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"]),  # none to fetch
            "css": CSS,
        }
        return super().launch(*arguments, **own | settings)


class Form:
    """The left column."""

    def __init__(self, models: Models) -> None:
        ner = models[models.names[0]]
        self.text = gradio.Textbox(label="Post", lines=3, placeholder="Grace Hopper joined the US Navy")
        self.images = gradio.Gallery(
            label=f"Images (up to {MAX_DEMO_IMAGES})",
            interactive=True,
            columns=2,
            fit_columns=False,
            file_types=["image"],
            height=230,
            object_fit="contain",
            allow_preview=False,
            buttons=[],
            elem_id="images",
        )
        self.labels = gradio.Textbox(
            label="Labels",
            placeholder="drug, dose, football club",
            info="Optional. Name any types, or write one a line as `name: description`.",
        )
        self.button = gradio.Button("Find entities", variant="primary")
        self.model = gradio.Dropdown(
            models.names, label="Model", info="A built-in model is downloaded when it is first chosen."
        )
        self.threshold = gradio.Slider(
            0,
            1,
            ner.options().threshold,
            step=0.01,
            label="Entity threshold",
            info="Lower finds more names, and more wrong ones.",
        )
        self.box_threshold = gradio.Slider(
            0,
            1,
            ner.options().box_threshold,
            step=0.01,
            label="Box threshold",
            info="A box is drawn only if it is at least this likely to be right.",
        )
        self.fields = [self.text, self.images, self.labels, self.model, self.threshold, self.box_threshold]


class Result:
    """The right column. `made_from` holds the inputs of what it shows."""

    def __init__(self) -> None:
        self.page = gradio.HTML(_message(WAITING), elem_id="result")
        with gradio.Row():
            self.png = gradio.DownloadButton("Save as PNG", interactive=False)
            self.json = gradio.DownloadButton("Save as JSON", interactive=False)
        with gradio.Accordion("JSON", open=False):
            self.entities = gradio.Code(language="json", show_label=False, interactive=False, elem_id="json")
        self.made_from = gradio.State(None)
        self.fields = [self.page, self.png, self.json, self.entities, self.made_from]

    def saying(self, message: str, made_from: str | None = None) -> list[Any]:
        return [message, self._download(None), self._download(None), "", made_from]

    def showing(self, page: Page, entities: list[dict[str, Any]], made_from: str, folder: Path) -> list[Any]:
        listing, png = json.dumps(entities, indent=2, ensure_ascii=False), folder / "entities.png"
        listing = listing.encode(errors="backslashreplace").decode()  # half an emoji, as JSON escapes it
        (folder / "entities.json").write_text(listing + "\n", encoding="utf-8")
        html = page._repr_html_()
        try:
            page.save(png)
        except ValueError as error:
            html += _message(f"There is no PNG: {error}.")
            png.unlink(missing_ok=True)
        downloads = [self._download(path if path.exists() else None) for path in (png, folder / "entities.json")]
        return [html, *downloads, listing, made_from]

    @staticmethod
    def _download(path: Path | None) -> Any:
        return gradio.DownloadButton(value=path and str(path), interactive=path is not None)


def _fingerprint(text: str | None, images: Uploads, labels: str | None, *settings: Any) -> str:
    numbers = [float(value) if isinstance(value, int) else value for value in settings]
    return json.dumps([text or "", [path for path, _ in images or []], labels or "", numbers])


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
                with gradio.Column(scale=3):
                    self.result = Result()
            self._connect(buttons)

    def tag(
        self, text: str | None, images: Uploads, labels: str | None, model: str, threshold: float, box_threshold: float
    ) -> list[Any]:
        made_from, text = _fingerprint(text, images, labels, model, threshold, box_threshold), text or ""
        try:
            check_text(text, labels or "")
            pictures = open_uploads([path for path, _ in images or []]) or None
            ner, sliders = self.models[model], {"threshold": threshold, "box_threshold": box_threshold}
            # With labels another model may answer, and it keeps its own default for a slider that was not moved.
            moved = {
                name: value for name, value in sliders.items() if abs(value - getattr(ner.options(), name)) > 0.005
            }
            entities = ner(text, image=pictures, labels=parse_labels(labels or ""), **moved)
            return self.result.showing(render(text, entities, pictures), entities, made_from, Path(self.folder.name))
        except (ValueError, OSError) as error:
            return self.result.saying(_message(str(error), "alert"), made_from)

    def drop_if_stale(self, made_from: str | None, *inputs: Any) -> Any:
        return gradio.skip() if made_from in (None, _fingerprint(*inputs)) else self.result.saying(_message(CHANGED))

    def defaults_of(self, model: str) -> Any:
        try:
            options = self.models[model].options()
        except (ValueError, OSError):  # the next run says why
            return gradio.skip()
        return options.threshold, options.box_threshold

    def _connect(self, buttons: list[Any]) -> None:
        form, result = self.form, self.result
        private = {"api_visibility": "private", "show_progress": "hidden"}
        one_at_a_time = {"concurrency_id": "model", "concurrency_limit": 1}
        check = {"fn": self.drop_if_stale, "inputs": [result.made_from, *form.fields], "outputs": result.fields}
        tag = {"fn": self.tag, "inputs": form.fields, "outputs": result.fields, "show_progress_on": result.page}
        runs = [form.button.click(**tag, **one_at_a_time, api_name="tag", scroll_to_output=True)]
        for button, example in zip(buttons, self.examples, strict=True):
            filled = button.click(
                lambda example=example: [example.text, example.images or None, example.labels],
                outputs=[form.text, form.images, form.labels],
                **private,
            )
            runs.append(filled.then(**tag, **one_at_a_time, api_visibility="private", scroll_to_output=True))
        for run in runs:
            run.success(**check, **private)  # the form may have changed while the model ran
            run.failure(lambda: result.saying(_message(FAILED, "alert")), outputs=result.fields, **private)
        gradio.on([field.change for field in form.fields], **check, **private, trigger_mode="always_last")
        sliders = [form.threshold, form.box_threshold]
        form.model.change(self.defaults_of, form.model, sliders, **one_at_a_time, api_visibility="private")


def build_demo(ner: MnerPipeline, name: str = "this model", options: Mapping[str, Any] | None = None) -> Any:
    """`options` are those of `load_pipeline`, for the built-in models that a visitor may choose."""
    return Demo(Models(ner, name, options or {})).app


def serve(
    ner: MnerPipeline, port: int, name: str = "this model", options: Mapping[str, Any] | None = None, block: bool = True
) -> Any:
    app = build_demo(ner, name, options)
    app.launch(server_name="127.0.0.1", server_port=port, share=False, prevent_thread_lock=not block)
    return app
