"""What the demo's page does by itself, so that it holds on a slow or cut connection."""

import json
from html import escape

WAITING = "Pick an example, or give a post and press Find entities."
WORKING = "Looking… A model that is new here is loaded first, which can take minutes."
CHANGED = "The input has changed. Press Find entities."
FAILED = "That failed. Check that the demo is still running; its terminal has the cause."
CSS = """.gradio-container { --block-info-text-color: var(--body-text-color) }
.toast-wrap { top: auto !important; bottom: 1em }
#images .grid-container { grid-template: none / repeat(var(--grid-cols), minmax(0, 1fr)); margin-top: 2.2em }
#images .delete-button { opacity: 1 }
#output { scroll-margin-top: 1em; min-height: 80vh; justify-content: flex-start }
#output:not(:has(.mner)) #saving { display: none }
#result .html-container { padding: 0; opacity: 1 }
#result .mner { margin: 0 }
#result .message { margin-bottom: .6em; padding: 1em; border: 1px dashed #888; border-radius: 8px; text-align: center;
  overflow-wrap: anywhere }
#result [role=alert] { border: 2px solid #d9480f }"""


def message(text: str, role: str = "status") -> str:
    return f'<div class="message" role="{role}">{escape(text)}</div>'


def _saying(text: str, role: str = "status") -> str:
    """The values of the result and of the inputs that it was made from."""
    return json.dumps([message(text, role), ""])


# On a cut connection Gradio fires no event at all, so a run keeps its own watch.
START = f"""() => {{
  const output = document.getElementById("output"), {{ top }} = output.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) output.scrollIntoView();
  const watch = setInterval(() => {{
    const shown = document.querySelector("#result .message");
    if (shown?.textContent !== {json.dumps(WORKING)}) return clearInterval(watch);
    const failed = {{ textContent: {json.dumps(FAILED)}, role: "alert" }};
    fetch("gradio_api/app_id").catch(() => Object.assign(shown, failed));
  }}, 1000);
  return {_saying(WORKING)};
}}"""
FAIL = f"() => {_saying(FAILED, 'alert')}"
# The form's values are listed as a `Request` lists them.
DROP_IF_STALE = f"""(madeFrom, text, images, labels, model, threshold, boxThreshold, pictureNames, watchList) => {{
  const paths = (images ?? []).map((one) => (one.image ?? one.video).path);
  const now = [text ?? "", paths, labels ?? "", model, threshold, boxThreshold, pictureNames, watchList ?? ""];
  const isStale = madeFrom && JSON.stringify(JSON.parse(madeFrom)) !== JSON.stringify(now);
  return isStale ? {_saying(CHANGED)} : [{{ __type__: "update" }}, {{ __type__: "update" }}];
}}"""
