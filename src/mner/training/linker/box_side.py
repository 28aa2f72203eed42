"""The boxes of a run: its grounder and linker, fitting the linker, and the box threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transformers import TrainingArguments

from ...data.corpora.catalog import load_corpus
from ...data.corpora.rows import Row
from ...data.row_images import has_image
from ...evaluation.box_metrics import best_box_f1_threshold, box_scores
from ...evaluation.grounded_metrics import best_box_threshold, without_boxes_below
from ...evaluation.hardware import rounded
from ...evaluation.scoring import has_boxes, predict_rows
from ...inference.pipeline_mner import PortablePipeline
from ...modeling.modeling_mner import MnerModel
from ...processing.boxes.cue_box_finder import CueBoxFinder
from ...processing.processing_mner import MnerProcessor
from ..grounders.loading import apply_settings, load_grounder
from ..recipe import Recipe
from ..region_cache import CachingRegionFinder, precision_of
from ..splits import barred_posts, identity_of, is_too_small
from .evidence_cache import with_cache
from .linker_fitting import fit_linker
from .linker_loading import LinkerParts, load_linker

LINKER_THRESHOLD = 0.3


@dataclass
class BoxSide:
    recipe: Recipe
    args: TrainingArguments
    regions: CachingRegionFinder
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
        if grounder is None:
            return None
        regions = CachingRegionFinder(grounder.eval().to(args.device), tokenizer, run.cache_dir, precision_of(args))
        regions.reads_text = linker is not None
        return cls(recipe, args, regions, linker)

    def _fit(self, finder: CueBoxFinder, prompts: dict[str, str], rows: list[Row], data: dict[str, Any]) -> None:
        run, texts = self.recipe.run, list[Row]()
        corpora = [load_corpus(name, str(run.data_dir)) for name in run.prior_corpus]
        barred = set().union(*barred_posts(self.recipe, corpora).values())
        for corpus in corpora:
            kept = [row for row in corpus.rows("train") if identity_of(row) not in barred]
            texts, data = texts + kept, data | {corpus.name: {"hash": corpus.data_hash, "train_posts": len(kept)}}
        fit_linker(finder, rows, texts, prompts, run.linker == "new", self.args.seed)
        earlier = finder.linker.config.provenance
        finder.linker.config.provenance = earlier | {"data": earlier.get("data", {}) | data, "seed": self.args.seed}

    def join(
        self, model: MnerModel, processor: MnerProcessor, train: Sequence[Row], dev: Sequence[Row], data: dict[str, Any]
    ) -> dict[str, float]:
        """Gives the model its grounder and linker, fitted on the posts that have images, if any has a gold box.

        Returns the dev figures. `data` describes the training corpora.
        """
        model.set_grounder(self.regions.grounder)
        processor.set_grounder_tokenizer(self.regions.tokenizer)
        model.set_linker(self.linker and self.linker[0].to(model.device))
        processor.set_matcher_tokenizer(self.linker and self.linker[1])
        if self.recipe.run.linker not in (None, "none") and "box_threshold" not in self.recipe.model:
            model.config.box_threshold = LINKER_THRESHOLD  # the one that it had was for another kind of score
        ner = PortablePipeline(model, processor, device=model.device)
        assert ner.box_finder is not None
        ner.box_finder, self.regions.keep_maps = with_cache(ner.box_finder, self.regions), True
        train, dev = ([row for row in rows if has_image(row)] for rows in (train, dev))
        if isinstance(ner.box_finder, CueBoxFinder) and has_boxes(train):
            self._fit(
                ner.box_finder, dict(zip(model.config.entity_types, processor.visual_prompts, strict=True)), train, data
            )
        elif self.recipe.run.linker == "new":
            raise ValueError("a new linker needs training posts with images and boxes")
        tunes, config = self.recipe.run.tune_thresholds and "box_threshold" not in self.recipe.model, model.config
        if not has_boxes(dev) or (self.linker is None and not tunes):
            return {}
        found = predict_rows(ner, dev, box_threshold=0)
        if self.linker is None:
            config.box_threshold, f1 = best_box_threshold(found, [row["entities"] for row in dev])
            return {"box_threshold": config.box_threshold, "gmner_f1": f1}
        boxed = sum(bool(entity["boxes"]) for row in dev for entity in row["entities"])
        if tunes and not is_too_small(boxed, "boxed entities", "box_threshold", config.box_threshold):
            config.box_threshold = best_box_f1_threshold(dev, found)
        threshold = config.box_threshold
        scores = box_scores(dev, without_boxes_below(found, threshold))
        return rounded(
            {"box_threshold": threshold} | {f"box_{key}": scores[key] for key in ("precision", "recall", "f1")}
        )
