import pytest
import torch
from torch import nn

import mner
from mner.inference.installed_pipeline import load_pipeline
from mner.training.readers import int8_training
from mner.training.readers.int8_training import Int8Linear
from support.batches import names


def relative_error(found, wanted):
    return ((found - wanted).norm() / wanted.norm()).item()


def test_a_layer_keeps_its_output_and_gradient_though_one_channel_is_huge():
    torch.manual_seed(0)
    layer, states, upstream = nn.Linear(64, 48).requires_grad_(False), torch.randn(3, 7, 64), torch.randn(3, 7, 48)
    states[..., 5] *= 100
    layer.weight[:, 5] /= 100
    states.requires_grad_()
    wanted, found = layer(states), Int8Linear(layer, states.detach().abs().amax((0, 1)))(states)
    assert relative_error(found, wanted) < 0.02
    assert relative_error(*(torch.autograd.grad(output, states, upstream)[0] for output in (found, wanted))) < 0.02
    assert relative_error(Int8Linear(layer, torch.ones(64))(states), wanted) > 0.02


@pytest.mark.parametrize("has_vnni", [True, False])
def test_neither_kernel_overflows_on_the_largest_values(monkeypatch, has_vnni):
    monkeypatch.setattr(int8_training, "HAS_VNNI", has_vnni)
    layer, states = nn.Linear(64, 8).requires_grad_(False), torch.ones(2, 64)
    layer.weight.fill_(1)
    layer.weight[::2] *= -1
    torch.testing.assert_close(Int8Linear(layer, torch.ones(64))(states), layer(states))


def test_padding_of_zeros_gives_no_nan():
    layer, states = nn.Linear(8, 8).requires_grad_(False), torch.zeros(2, 8, requires_grad=True)
    found = Int8Linear(layer, torch.zeros(8))(states)
    torch.testing.assert_close(found, layer(states))
    assert not torch.autograd.grad(found, states, torch.zeros(2, 8))[0].any()


@pytest.mark.slow
def test_a_run_learns_and_saves_float_weights(quick, tmp_path):
    settings = quick | {"output_dir": tmp_path, "lora_rank": 8, "grounder": "none", "eval_strategy": "no"}
    with torch.compiler.set_stance("force_eager"):  # compiling takes a minute
        mner.train("twitter2017", int8_training=True, **settings | {"num_train_epochs": 30})
    ner = load_pipeline(str(tmp_path))
    assert names(ner("Bo visits Lima today")) == [("Bo", "PER"), ("Lima", "LOC")]
    assert {weight.dtype for weight in ner.model.parameters()} == {torch.float32}


@pytest.mark.slow
def test_it_needs_lora(quick, tmp_path):
    with pytest.raises(ValueError, match="int8_training is for LoRA"):
        mner.train("twitter2017", int8_training=True, **quick | {"output_dir": tmp_path, "lora_rank": 0})
