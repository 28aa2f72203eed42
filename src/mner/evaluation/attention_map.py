"""Multi-NER's attention from type to type, as a picture."""

from collections.abc import Sequence
from pathlib import Path

import torch
from matplotlib.figure import Figure
from torch import Tensor

from ..inference.pipeline_mner import PortablePipeline
from ..processing.batching import TOKENS_PER_BATCH, length_batches


@torch.inference_mode()
def mean_type_attention(ner: PortablePipeline, texts: Sequence[str]) -> Tensor:
    """[T,T], averaged over the texts' windows."""
    config = ner.model.config
    if config.reader != "multi-ner" or config.cross_type_attention == "none":
        raise ValueError("only a multi-ner reader with cross_type_attention has an attention map")
    token_windows = [token_window for _, found in ner.processor.prepare(texts) for token_window in found]
    maps = []
    for indices in length_batches(
        [len(token_window.token_ids) for token_window in token_windows], None, TOKENS_PER_BATCH
    ):
        batch = {k: v.to(ner.device) for k, v in ner.processor.collate([token_windows[at] for at in indices]).items()}
        maps.append(ner.model(**batch, output_attentions=True).type_attention.float().cpu())
    return torch.cat(maps).mean(0)


def draw_attention_map(shares: Tensor, names: Sequence[str], path: Path) -> None:
    figure = Figure(figsize=(2.5 + 0.6 * len(names), 1.5 + 0.6 * len(names)), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(shares.numpy(), cmap="Blues", vmin=0), label="share of attention")
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlabel="attended type", ylabel="attending type")
    for row, values in enumerate(shares.tolist()):
        for column, value in enumerate(values):
            colour = "white" if value > 0.6 * shares.max() else "black"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour)
    figure.savefig(path, dpi=100)
