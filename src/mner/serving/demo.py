"""A Gradio app: type a post, upload its image, and see the entities."""

from typing import Any

import gradio

from ..inference.installed_pipeline import MnerPipeline
from ..processing.images import MAX_IMAGE_BYTES, ImageError
from .render import render

MAX_DEMO_CHARACTERS = 20_000


def _take_uploads_only(component: Any) -> None:
    """Gradio downloads a public URL that a request gives in place of an upload, for a component of any kind."""
    take = component.async_move_resource_to_block_cache

    async def take_upload(source: Any) -> Any:
        if "://" in str(source):
            raise gradio.Error("The demo fetches no URL; upload the image.", print_exception=False)
        return await take(source)

    component.async_move_resource_to_block_cache = take_upload


def build_demo(ner: MnerPipeline) -> Any:
    def tag(text: str | None, image: bytes | None, threshold: float) -> tuple[str, list[dict[str, Any]]]:
        text = text or ""
        if len(text) > MAX_DEMO_CHARACTERS:
            raise gradio.Error(f"The demo reads up to {MAX_DEMO_CHARACTERS:,} characters.", print_exception=False)
        try:
            entities = ner(text, image=image, threshold=threshold)
        except ImageError as error:
            # The cause is shown without the post, because Gradio would read markup in it.
            raise gradio.Error(str(error.__cause__ or "The image cannot be read."), print_exception=False) from error
        return render(text, entities, image)._repr_html_(), entities

    with gradio.Blocks(title="mner", analytics_enabled=False, delete_cache=(600, 600)) as app:
        gradio.Markdown("# mner\nFind the named entities in a post, and see where they are in its image.")
        with gradio.Row():
            with gradio.Column():
                text = gradio.Textbox(label="Post", lines=3, placeholder="Grace Hopper joined the US Navy")
                # The upload reaches the pipeline as bytes, never as a path or URL that a visitor could choose.
                image = gradio.File(label="Image", type="binary", visible=ner.region_finder is not None, height=140)
                threshold = gradio.Slider(0.05, 0.95, ner.options().threshold, step=0.05, label="Threshold")
                button = gradio.Button("Find entities", variant="primary")
            with gradio.Column(scale=2):
                page = gradio.HTML(elem_id="result")
                with gradio.Accordion("JSON", open=False):
                    entities = gradio.JSON(show_label=False)
        button.click(tag, [text, image, threshold], [page, entities], api_name="tag")
    for component in (text, image, threshold):
        _take_uploads_only(component)
    return app


def serve(ner: MnerPipeline, port: int) -> None:
    theme = gradio.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])  # no fonts to fetch
    build_demo(ner).launch(
        server_name="127.0.0.1",
        server_port=port,
        share=False,
        ssr_mode=False,
        max_file_size=MAX_IMAGE_BYTES,
        theme=theme,
    )
