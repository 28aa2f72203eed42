"""The towers in int8 and in half precision."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from mner import MnerPipeline
from mner.modeling import int8_linear
from mner.modeling.int8_linear import GELU_FLOOR, Int8Linear, int8_works, whole_weights
from mner.perception import encoders, towers
from mner.perception.encoders import torch_encoders
from support import tiny

pytestmark = pytest.mark.skipif(not int8_works(), reason="torch has int8 kernels for x86 only")


def error(found, exact):
    return ((found.float() - exact).norm() / exact.norm()).item()


@pytest.fixture
def ner(monkeypatch):
    monkeypatch.setattr(towers, "MIN_WIDTH", 0)
    with torch.no_grad():
        yield tiny.pipeline(grounder_kind="owlvit", linker=True)


@torch.no_grad()
@pytest.mark.parametrize("floor", [None, GELU_FLOOR])
def test_one_huge_channel_or_row_does_not_spoil_the_others(floor):
    torch.manual_seed(0)
    layer, rows = nn.Linear(128, 64), torch.randn(2, 40, 128)
    rows[..., 5] *= 60
    rows[1, 0] *= 1000
    layer.weight[:, 5] /= 60
    sample, given = rows if floor is None else F.gelu(rows)
    stand_in = Int8Linear(layer, floor=floor)
    assert torch.equal(stand_in(sample), layer(sample))
    assert 0 < error(stand_in(given)[1:], layer(given)[1:]) < 0.04


def test_the_largest_inputs_overflow_no_sum():
    whole, _ = whole_weights(torch.randn(32, 129, generator=torch.Generator().manual_seed(0)))
    stand_in = Int8Linear(floor=0)
    stand_in.keep(whole.to(torch.int8))
    stand_in.offset, stand_in.smoothing, stand_in.steps = torch.zeros(129), torch.ones(129), torch.ones(32)
    stand_in.bias = torch.zeros(32)
    assert whole.abs().max() > 64 and torch.equal(stand_in(torch.full((1, 129), 255.0))[0], 255 * whole.sum(1))


@pytest.mark.parametrize("precision", [torch.int8, torch.bfloat16], ids=str)
def test_a_stand_in_is_close_ignores_its_batch_and_leaves_the_model_alone(ner, precision):
    exact, fast = torch_encoders(ner.model, torch.float32), torch_encoders(ner.model, precision)
    pixels, ids = torch.randn(3, 3, 64, 64), torch.randint(2, 40, (3, 16))
    before = exact.grounder(pixels)[0], exact.crops(pixels), exact.names(ids)
    found = fast.grounder(pixels)[0], fast.crops(pixels), fast.names(ids)
    assert all(0 < error(*pair) < 0.05 for pair in zip(found, before, strict=True))
    assert torch.equal(fast.grounder(pixels[1:2])[0][0], found[0][1])
    assert torch.equal(fast.crops(pixels[2:])[0], found[1][2])
    assert torch.equal(exact.grounder(pixels)[0], before[0])
    assert {weight.dtype for weight in ner.model.parameters()} == {torch.float32}


def test_pictures_are_fast_unless_a_dtype_is_named(ner, monkeypatch):
    def arithmetic(**options):
        return MnerPipeline(ner.model, processor=ner.processor, device="cpu", **options).engine.encoders.arithmetic

    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    assert arithmetic() == "torch-bfloat16"
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert arithmetic() == arithmetic(dtype="auto") == "torch-int8"
    assert arithmetic(dtype=torch.float32) == "torch-float32"
    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", None, raising=False)
    monkeypatch.setattr(encoders, "int8_works", int8_linear.int8_works.__wrapped__)
    assert arithmetic() == "torch-float32"
