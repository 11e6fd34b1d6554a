"""The accurate model's encoder, against transformers' own forward pass and against floating point."""

import pytest
import torch
import transformers
from torch import nn

from khichdi.networks.adapted import END, PAD, START, encoder_states, pack
from khichdi.networks.device import has_int8
from khichdi.networks.integer import IntegerLinear

needs_int8 = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="this processor has no VNNI")


def test_views_are_packed_without_padding():
    typed = torch.tensor([[[10, 11], [12, PAD]], [[13, PAD], [PAD, PAD]]])
    standard = torch.tensor([[[20, PAD], [21, PAD]], [[PAD, PAD], [PAD, PAD]]])
    ids, owners = pack((typed, standard))
    assert ids.tolist() == [[START, 10, 11, 12, END, 20, 21, END], [START, 13, END, *[PAD] * 5]]
    assert owners.tolist() == [[-1, 0, 0, 1, -1, 2, 3, -1], [-1, 0, *[-1] * 6]]


@pytest.mark.parametrize("lengths", [[7], [7, 7], [3, 7, 5]])
def test_skipping_padding_gives_the_librarys_states(lengths):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
    config = transformers.XLMRobertaConfig(vocab_size=30, initializer_range=0.5, **sizes)
    encoder = transformers.XLMRobertaModel(config).eval()
    real = torch.arange(7) < torch.tensor(lengths)[:, None]
    ids = torch.randint(4, 30, real.shape).masked_fill(~real, PAD)
    expected = encoder(ids, attention_mask=real).last_hidden_state
    torch.testing.assert_close(encoder_states(encoder, ids)[:, 16:], expected[real], atol=1e-4, rtol=0)


@pytest.fixture
def layers():
    """A layer with one huge input channel, as XLM-R has, its integer form, and rows for them."""
    torch.manual_seed(0)
    layer, rows = nn.Linear(64, 48).requires_grad_(False), torch.randn(40, 64)
    rows[:, 5] *= 100
    layer.weight[:, 5] /= 100
    return layer, IntegerLinear(layer, rows[:20]), rows[20:]


@needs_int8
def test_integer_products_and_gradients_are_close_despite_an_outlier(layers):
    *both, rows = layers
    rows.requires_grad_()
    upstream = torch.randn(len(rows), 48)
    exact, rounded = ((y := layer(rows), *torch.autograd.grad(y, rows, upstream)) for layer in both)
    for expected, found in zip(exact, rounded, strict=True):
        assert (found - expected).norm() < 0.03 * expected.norm()


@needs_int8
def test_an_integer_product_leaves_its_input_alone_and_ignores_other_rows(layers):
    _, layer, rows = layers
    before = rows.clone()
    assert torch.equal(layer(rows), torch.cat([layer(row[None]) for row in rows]))
    assert torch.equal(rows, before)
