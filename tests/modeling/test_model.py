import json

import pytest
import torch

from mner import MnerConfig, MnerModel
from mner.modeling.fast_linear import fast_linear
from mner.modeling.layers import at_span_ends
from mner.modeling.losses import region_loss
from mner.modeling.readers.reader_mrc_mner import LabelClassifier
from support import tiny
from support.batches import labelled_batch


def test_cached_queries_follow_the_weights_and_the_dtype():
    ner = tiny.pipeline()
    model, batch, passes = ner.model, labelled_batch(ner), []
    model.encoder.register_forward_hook(lambda *_: passes.append(1))

    def count():
        passes.clear()
        with torch.no_grad():
            model(**batch)
        return len(passes)

    assert [count(), count()] == [2, 1]
    with torch.no_grad():
        model.encoding.conditioning.scale.weight.mul_(2)
    assert [count(), count()] == [2, 1]
    model.double()
    assert count() == 2
    batch["query_ids"] = batch["query_ids"].flip(0)
    assert count() == 2


@pytest.mark.parametrize("settings", [{}, {"heads": "per-type"}, {"match_head": "linear"}, {"span_score": "min"}])
@torch.no_grad()
def test_pruning_keeps_every_span_that_can_win(settings):
    ner = tiny.pipeline(**settings)
    batch = labelled_batch(ner)
    full = ner.model(**batch).span_scores
    for floor in (full[full > 0].median().item(), 0.1):
        pruned = ner.model(**batch, min_score=floor).span_scores
        torch.testing.assert_close(pruned[full > floor], full[full > floor])
        assert (pruned[full <= floor] <= floor + 1e-6).all()


def test_label_attention_is_the_published_formula():
    classifier, states = LabelClassifier(1, 6, 0.0), torch.randn(2, 3, 4, 6)
    for weight in classifier.parameters():
        torch.nn.init.normal_(weight)
    labels = torch.cat([classifier.no.weight[0], classifier.yes.weight[0]]).T
    torch.testing.assert_close(classifier.attend(states), states + (states @ labels).softmax(-1) @ labels.T)


def test_region_loss_renormalises_scores_and_skips_missing_regions():
    mask = torch.tensor([[True, True, False]])
    loss = region_loss(torch.tensor([[0.5, 0.5, 0.0]]), torch.tensor([[0.3, 0.1, 0.9]]), mask)
    assert loss == pytest.approx(0.25**2)


def test_band_looks_ahead():
    assert at_span_ends(torch.tensor([1, 2, 3]), 2).tolist() == [[1, 2], [2, 3], [3, 0]]


@pytest.mark.parametrize("form", ["softmax", "raw"])
def test_type_attention_rows_are_shares(form):
    ner = tiny.pipeline(reader="multi-ner", cross_type_attention=form)
    shares = ner.model(**labelled_batch(ner), output_attentions=True).type_attention
    torch.testing.assert_close(shares.sum(-1), torch.ones(4, 3))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reader": "crf"}, "accepted: mrc-mner, multi-ner"),
        ({"entity_types": ["A", "A"]}, "twice"),
        ({"entity_types": [f"T{at}" for at in range(257)]}, "1 to 256"),
        ({"max_span_width": 0}, "at least 1"),
        ({"format_version": 99}, "upgrade mner"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        MnerConfig(**settings)


def test_a_checkpoint_stores_its_format_version_and_defaults(tmp_path):
    tiny.pipeline().save_pretrained(tmp_path)
    stored = json.loads((tmp_path / "config.json").read_text())
    assert (stored["format_version"], stored["encoding"], stored["threshold"]) == (2, "shared", 0.5)


def test_a_nested_config_runs_no_code(tmp_path):
    tiny.pipeline().save_pretrained(tmp_path)
    stored = json.loads((tmp_path / "config.json").read_text())
    stored["encoder_config"] |= {"auto_map": {"AutoModel": "extra.Model"}, "trust_remote_code": True}
    (tmp_path / "config.json").write_text(json.dumps(stored))
    (tmp_path / "extra.py").write_text("raise SystemExit('the nested code ran')")
    assert type(MnerModel.from_pretrained(tmp_path).encoder).__name__ == "BertModel"


def test_fast_linear_gives_the_same_values_and_keeps_gradients(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    layer, rows = torch.nn.Linear(256, 512), torch.randn(3, 256, 5).mT
    with torch.no_grad(), fast_linear(rows.device):
        fast = layer(rows)
    with fast_linear(rows.device):
        plain = layer(rows)
    plain.sum().backward()
    torch.testing.assert_close(fast, plain)
    assert layer.weight.grad.any()
