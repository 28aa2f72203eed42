"""Every encoding, reader and switch."""

import traceback
from itertools import product
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from mner import MnerModel
from mner.evaluation.metrics import span_scores
from mner.evaluation.scoring import predict_rows
from support import tiny
from support.batches import ROWS, labelled_batch

COMMON = [
    {"fusion": False},
    {"region_weights_estimation": False},
    {"num_regions": 2},
    {"heads": "per-type"},
    {"match_head": "linear"},
    {"span_candidates": "predicted"},
    {"span_score": "min"},
]
SWITCHES = {
    "mrc-mner": [*COMMON, {"existence_detection": False}],
    "multi-ner": [*COMMON, {"cross_type_attention": "none"}, {"cross_type_attention": "raw"}],
}
DESIGNS = [{"encoding": encoding, "reader": reader} for encoding, reader in product(("shared", "joint"), SWITCHES)]
SWITCHED = [(design, switch) for design in DESIGNS for switch in SWITCHES[design["reader"]]]
EXTRAS = [{}, {"case_embedding": True, "width_embedding": False}]
ENCODERS = [(design, {"encoder": kind}) for design in DESIGNS[::3] for kind in ("roberta", "distilbert", "modernbert")]


def label(settings):
    return ",".join(f"{key}={value}" for key, value in settings.items())


def build(design, switch):
    return tiny.pipeline(**design | {"fusion": True} | switch)


@pytest.mark.parametrize(("design", "switch"), [*product(DESIGNS, EXTRAS), *SWITCHED, *ENCODERS], ids=label)
def test_trains_saves_loads_and_ignores_batch_mates(design, switch, tmp_path):
    ner = build(design, switch)
    model, batch = ner.model, labelled_batch(ner)
    model.train()(**batch).loss.backward()
    gradients = {name: weight.grad for name, weight in model.named_parameters()}
    assert [name for name, gradient in gradients.items() if gradient is None or not gradient.isfinite().all()] == []

    model.eval().save_pretrained(tmp_path)
    with torch.no_grad():
        together = model(**batch)
        assert torch.equal(MnerModel.from_pretrained(tmp_path)(**batch).span_scores, together.span_scores)
        for at, row in enumerate(ROWS):
            alone, words = model(**labelled_batch(ner, [row])), len(row["words"])
            torch.testing.assert_close(
                alone.start_logits[0], together.start_logits[at, :, :words], atol=1e-3, rtol=1e-4
            )
            torch.testing.assert_close(alone.span_scores[0], together.span_scores[at, :, :words])
            assert not together.span_scores[at, :, words:].any()


@pytest.mark.parametrize(("design", "switch"), SWITCHED, ids=label)
@torch.no_grad()
def test_each_switch_changes_the_computation(design, switch):
    plain, switched = build(design, {}), build(design, switch)
    # The two share every weight that fits, so a difference is the switch's doing and not chance's.
    own = switched.model.state_dict()
    common = {name: w for name, w in plain.model.state_dict().items() if name in own and own[name].shape == w.shape}
    switched.model.load_state_dict(common, strict=False)
    before, after = (ner.model(**labelled_batch(ner)) for ner in (plain, switched))
    assert before.loss != after.loss or not torch.equal(before.span_scores, after.span_scores)


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS, ids=label)
def test_overfits_nested_entities(design):
    heads = "per-type" if design["reader"] == "multi-ner" else "shared"
    ner = tiny.pipeline(**design, heads=heads, nested=True, dropout=0.0)
    batch, optimizer = labelled_batch(ner), torch.optim.Adam(ner.model.parameters(), lr=5e-3)
    for _ in range(200):
        ner.model(**batch).loss.backward()
        torch.nn.utils.clip_grad_norm_(ner.model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    assert span_scores(predict_rows(ner, ROWS), [row["entities"] for row in ROWS])["f1"] == 100


@pytest.mark.parametrize("design", DESIGNS, ids=label)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_gives_the_float32_loss_and_every_gradient(design, dtype):
    ner = build(design, {})
    for rows in (ROWS[-1:], ROWS):  # the first batch has no entity
        batch = labelled_batch(ner, rows)
        with torch.autocast("cpu", dtype):
            loss = ner.model(**batch).loss
        assert loss.item() == pytest.approx(ner.model(**batch).loss.item(), rel=0.05)
    with torch.autocast("cpu", torch.bfloat16):
        ner.model.train()(**batch).loss.backward()
    assert [name for name, weight in ner.model.named_parameters() if weight.grad is None] == []
    assert all(weight.grad.any() for weight in ner.model.encoder.parameters() if weight.ndim == 2)


class HostReads(TorchDispatchMode):
    """Notes the file of each operation that would make the host wait for a GPU."""

    def __init__(self):
        super().__init__()
        self.files = []

    def note(self):
        callers = (Path(frame.filename) for frame in reversed(traceback.extract_stack()))
        self.files.append(next(path.name for path in callers if "torch" not in path.parts and path != Path(__file__)))

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.name().startswith("aten::index") and isinstance(args[1], list):
            reads = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags)
        if reads:
            self.note()
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("design", DESIGNS, ids=label)
@pytest.mark.parametrize("training", [False, True])
def test_the_model_reads_no_value_on_the_host(design, training, monkeypatch):
    ner, reads, tolist = build(design, {}), HostReads(), torch.Tensor.tolist
    model, batch = ner.model.train(training), labelled_batch(ner)

    def noted(tensor):  # `tolist` is no operation. The query ids are kept on the host
        if tensor is not batch.get("query_ids"):
            reads.note()
        return tolist(tensor)

    monkeypatch.setattr(torch.Tensor, "tolist", noted)
    with torch.set_grad_enabled(training), reads:
        model(**batch)
        assert set(reads.files) <= {"masking_utils.py"}  # transformers looks whether the batch has padding
        model(**batch, min_score=0.5)
    assert "span_heads.py" in reads.files
