"""The boxes of a run: its grounder and linker, fitting the linker, and the box threshold."""

import logging
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from transformers import PreTrainedTokenizerBase, TrainingArguments

from ...data.corpora.rows import Row
from ...data.row_images import has_image
from ...evaluation.box_metrics import best_box_f1_threshold, box_scores
from ...evaluation.grounded_metrics import best_box_threshold, without_boxes_below
from ...evaluation.hardware import rounded
from ...evaluation.scoring import has_boxes, predict_rows
from ...inference.backends.disk_cache import cached
from ...inference.engine import Engine
from ...inference.installed_pipeline import encoders_on
from ...inference.pipeline_mner import PortablePipeline
from ...inference.processing_mner import MnerProcessor
from ...modeling.grounders.grounder_base import Grounder, Regions
from ...modeling.modeling_mner import MnerModel
from ...perception.encoders import Encoders, torch_encoders
from ..grounders.loading import apply_settings, load_grounder
from ..readers.reader_images import cache_regions
from ..recipe import Recipe
from ..splits import is_too_small
from ..trainer import precision_of
from .linker_fitting import fit_linker
from .linker_loading import LinkerParts, load_linker

logger = logging.getLogger(__name__)


@dataclass
class BoxSide:
    recipe: Recipe
    args: TrainingArguments
    grounder: Grounder
    tokenizer: PreTrainedTokenizerBase
    linker: LinkerParts | None

    @classmethod
    def load(
        cls, recipe: Recipe, start: tuple[MnerModel, MnerProcessor] | None, args: TrainingArguments
    ) -> "BoxSide | None":
        """The recipe's grounder, or else that of the model it starts from."""
        run, grounder = recipe.run, None
        if run.grounder not in (None, "none"):
            grounder, tokenizer = load_grounder(run)
        elif run.grounder is None and start is not None and start[0].grounder is not None:
            grounder, tokenizer = start[0].grounder, start[1].grounder_tokenizer
            apply_settings(grounder, run)
        linker = load_linker(run, start, grounder)
        return grounder and cls(recipe, args, grounder.eval().to(args.device), tokenizer, linker)

    def _attach(self, model: MnerModel, processor: MnerProcessor) -> Encoders:
        model.set_grounder(self.grounder)
        processor.set_grounder_tokenizer(self.tokenizer)
        model.set_linker(self.linker and self.linker[0].to(self.args.device))
        processor.set_matcher_tokenizer(self.linker and self.linker[1])
        encoders, _ = encoders_on(self.recipe.run.picture_backend, model, processor, precision_of(self.args))
        return replace(cached(encoders, model, self.recipe.run.cache_dir), text=torch_encoders(model).text)

    def regions(
        self, model: MnerModel, processor: MnerProcessor, rows: Sequence[Row]
    ) -> Callable[[Row], Regions | None]:
        """For a reader to fuse. It trains without the image parts, so the model does not keep them."""
        eyes = Engine(model.to(self.args.device), processor, self._attach(model, processor)).eyes
        prompts, k = processor.visual_prompts, model.config.num_regions
        found = cache_regions(eyes, rows, prompts, k, self.recipe.run.cache_dir, self.args)
        model.set_grounder(None), model.set_linker(None)  # type: ignore[func-returns-value]
        return found

    def _on_dev(self, ner: PortablePipeline, dev: Sequence[Row], **options: Any) -> list[list[Row]]:
        return predict_rows(ner, dev, **options, **self.recipe.marks(self.recipe.corpora[0]).options())

    def _fit(self, ner: PortablePipeline, train: Sequence[Row], dev: Sequence[Row]) -> None:
        """A linker that was already trained stays as it is, if that is better on dev."""
        linker, is_new = ner.model.linker, self.recipe.run.linker == "new"
        start = deepcopy((linker.scorer, linker.namer))
        rivals_start = self.recipe.wants_best and not is_new and has_boxes(dev)
        before = box_scores(dev, self._on_dev(ner, dev))["f1"] if rivals_start else 0
        fit_linker(ner.engine, train, is_new, self.args.seed)
        if rivals_start:
            after = box_scores(dev, self._on_dev(ner, dev))["f1"]
            kept = "; the starting linker is kept" * (before > after)
            logger.warning(f"Box F1 on dev is {after:.1f} after fitting, and was {before:.1f}{kept}")
            linker.scorer, linker.namer = start if kept else (linker.scorer, linker.namer)

    def join(
        self, model: MnerModel, processor: MnerProcessor, train: Sequence[Row], dev: Sequence[Row], data: dict[str, Any]
    ) -> dict[str, float]:
        """Gives the model its grounder and linker, fitted on the posts that have images, if any has a gold box.

        Returns the dev figures. `data` describes the training corpora.
        """
        run, encoders = self.recipe.run, self._attach(model, processor)
        ner = PortablePipeline(model, processor, encoders=encoders, device=model.device)
        train, dev = ([row for row in rows if has_image(row)] for rows in (train, dev))
        if self.linker is not None:
            own = self.linker[0].config
            if (run.linker or run.grounder) and "box_threshold" not in self.recipe.model:
                model.config.box_threshold = own.box_threshold  # the one that it had was for another kind of score
            if has_boxes(train):
                self._fit(ner, train, dev)
                own.provenance |= {"data": own.provenance.get("data", {}) | data, "seed": self.args.seed}
            elif run.linker == "new":
                raise ValueError("a new linker needs training posts with images and boxes")
        tunes, config = self.recipe.run.tune_thresholds and "box_threshold" not in self.recipe.model, model.config
        if not has_boxes(dev) or (self.linker is None and not tunes):
            return {}
        found = self._on_dev(ner, dev, box_threshold=0)
        if self.linker is None:
            config.box_threshold, f1 = best_box_threshold(found, [row["entities"] for row in dev])
            return {"box_threshold": config.box_threshold, "gmner_f1": f1}
        boxed = sum(bool(entity["boxes"]) for row in dev for entity in row["entities"])
        if tunes and not is_too_small(boxed, "boxed entities", "box_threshold", config.box_threshold):
            config.box_threshold = best_box_f1_threshold(dev, found)
        threshold = self.linker[0].config.box_threshold = config.box_threshold
        scores = box_scores(dev, without_boxes_below(found, threshold))
        return rounded(
            {"box_threshold": threshold} | {f"box_{key}": scores[key] for key in ("precision", "recall", "f1")}
        )
