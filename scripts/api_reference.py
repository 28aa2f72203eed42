"""For maintainers: prints docs/api.md from the docstrings. Run it as `python -m mner.scripts.api_reference`."""

import inspect
import re
from collections.abc import Callable

import mner

from ..drawing.render import Page

ENTRIES: dict[str, Callable[..., object]] = {
    "mner.builtin": mner.builtin,
    "mner.MnerPipeline": mner.MnerPipeline,
    "ner": mner.MnerPipeline.__call__,
    **{
        f"ner.{name}": getattr(mner.MnerPipeline, name)
        for name in ("link", "spot", "ground", "save_pretrained", "push_to_hub", "export")
    },
    "mner.frame_at": mner.frame_at,
    "mner.render": mner.render,
    "page.save": Page.save,
    "mner.train": mner.train,
    "mner.MnerProcessor": mner.MnerProcessor,
    "processor": mner.MnerProcessor.__call__,
    "processor.post_process_entities": mner.MnerProcessor.post_process_entities,
    "mner.MnerModel": mner.MnerModel,
    "mner.SpanF1": mner.SpanF1,
}


def _parameter(parameter: inspect.Parameter) -> str:
    shown = str(parameter.replace(annotation=parameter.empty))
    return re.sub(r"=<object object.*", "", shown)


def _section(name: str, entry: Callable[..., object]) -> str:
    function = entry.__init__ if inspect.isclass(entry) else entry
    parameters = [_parameter(one) for one in inspect.signature(function).parameters.values() if one.name != "self"]
    summary, _, arguments = inspect.cleandoc(entry.__doc__ or "").partition("\n\nArgs:\n")
    listed = re.sub(r"^    (\w+): ", r"- `\1`: ", arguments, flags=re.MULTILINE)
    return "\n\n".join(filter(None, (f"## {name}", f"`{name}({', '.join(parameters)})`", summary, listed)))


def api_reference() -> str:
    heading = "# API reference\n\nBuilt from the docstrings. [Training](training.md#model) covers `MnerConfig`."
    return "\n\n".join([heading, *map(_section, ENTRIES, ENTRIES.values())])


if __name__ == "__main__":
    print(api_reference())
