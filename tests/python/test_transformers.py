"""Patched models against the unpatched ones in f32."""

import copy
import pickle

import pytest

import tilec

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from tilec.transformers import patch, unpatch  # noqa: E402

LAYERS = 2
# Two norms, RoPE, attention and SwiGLU in each layer, and the last norm.
LAUNCHES = 5 * LAYERS + 1
FAMILIES = {
    "llama": {},
    "qwen2": {"use_sliding_window": True, "sliding_window": 4, "max_window_layers": 1},
}


def build(device, family="llama", dtype=torch.float16, **options):
    # Weights this large make attention matter, and f16 leaves room for a tight tolerance.
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=50,
        hidden_size=96,
        intermediate_size=80,
        num_hidden_layers=LAYERS,
        num_attention_heads=6,
        num_key_value_heads=2,
        initializer_range=0.12,
        **FAMILIES[family],
        **options,
    )
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).to(device).eval()
    for parameter in model.parameters():
        if parameter.ndim == 1:
            parameter.data.add_(torch.randn_like(parameter), alpha=0.2)
    return model


def pair(*args, **kwargs):
    model = build(*args, **kwargs)
    exact = copy.deepcopy(model).float()
    return patch(model), exact


def assert_near(found, expected):
    assert (found - expected).norm() < 5e-3 * expected.norm()


def launches():
    return tilec.counters()["launches"]


@pytest.mark.parametrize("padding", ["none", "left", "right"])
@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_prefill_and_decode_give_the_same_logits(torch_device, family, static, padding):
    model, exact = pair(torch_device, family)
    tokens = torch.randint(50, (2, 11), device=torch_device)
    mask = torch.ones_like(tokens)
    mask[1, {"none": slice(0), "left": slice(3), "right": slice(4, 6)}[padding]] = 0
    positions = (mask.cumsum(1) - 1).clamp(min=0)
    expected = exact(tokens, mask, positions).logits
    kind = transformers.StaticCache if static else transformers.DynamicCache
    cache = kind(config=model.config, **({"max_cache_len": 13} if static else {}))
    for begin, end in [(0, 6), (6, 7), (7, 10), (10, 11)]:
        before, new = launches(), slice(begin, end)
        found = model(tokens[:, new], mask[:, :end], positions[:, new], cache).logits
        assert launches() - before == LAUNCHES
        real = mask[:, new].bool()
        assert_near(found[real], expected[:, new][real])


@torch.no_grad()
def test_packed_sequences_do_not_see_each_other(torch_device):
    model, exact = pair(torch_device)
    tokens = torch.randint(50, (1, 8), device=torch_device)
    positions = torch.tensor([[0, 1, 2, 0, 1, 2, 3, 4]], device=torch_device)
    found = model(tokens, position_ids=positions, use_cache=False).logits
    assert_near(found[:, 3:], exact(tokens[:, 3:]).logits)


def test_generation_runs_the_kernels(torch_device):
    model, exact = pair(torch_device)
    prompt, before = torch.randint(3, 50, (1, 5), device=torch_device), launches()
    found = model.generate(
        prompt,
        max_new_tokens=4,
        eos_token_id=None,
        output_logits=True,
        return_dict_in_generate=True,
    )
    assert launches() - before == 4 * LAUNCHES
    assert_near(torch.stack(found.logits, 1), exact(found.sequences).logits[:, 4:-1])


@torch.no_grad()
def test_a_patched_model_compiles_into_one_graph(torch_device, backend):
    model, exact = pair(torch_device)
    tokens = torch.randint(50, (2, 6), device=torch_device)
    cache = transformers.StaticCache(config=model.config, max_cache_len=9)
    model(tokens[:, :4], past_key_values=cache)
    step = torch.compile(model, fullgraph=True, backend=backend)
    for at in (4, 5):
        before = launches()
        found = step(tokens[:, at, None], past_key_values=cache).logits
        assert launches() - before == LAUNCHES
        assert_near(found[:, 0], exact(tokens).logits[:, at])


@pytest.mark.parametrize("padded", [False, True])
@torch.no_grad()
def test_nothing_compiles_as_the_sequence_grows(gpu, padded):
    model, exact = pair(gpu)
    tokens = torch.randint(50, (2, 1100), device=gpu)
    mask = torch.ones_like(tokens)
    mask[1, :2] = int(not padded)
    cache = model(tokens[:, :20], mask[:, :20]).past_key_values
    found = [model(tokens[:, 20:21], mask[:, :21], past_key_values=cache).logits]
    before = tilec.counters()
    for end in range(22, 1101):
        found += [model(tokens[:, end - 1 : end], mask[:, :end], past_key_values=cache).logits]
    for name in ("compiles", "cache_hits", "searches"):
        assert tilec.counters()[name] == before[name]
    assert_near(torch.cat(found, 1), exact(tokens, mask).logits[:, 20:])


def test_training_is_left_to_the_model():
    model, tokens = build("cpu"), torch.randint(50, (1, 5))
    ours, before = patch(copy.deepcopy(model)), launches()
    for each in (model, ours):
        each(tokens, labels=tokens).loss.backward()
    assert launches() == before
    for theirs, mine in zip(model.parameters(), ours.parameters(), strict=True):
        assert torch.equal(theirs.grad, mine.grad)


@pytest.mark.filterwarnings("ignore:RoPE and attention")
@pytest.mark.parametrize(
    ("options", "arguments", "fewer"),
    [
        ({"dtype": torch.float32}, {}, 2),
        ({"attn_implementation": "eager"}, {"output_attentions": True}, 2),
        ({}, {"attention_mask": torch.arange(25.0).sin().view(1, 1, 5, 5)}, 2),
        ({}, {"is_causal": False}, 2),
        ({"hidden_act": "gelu"}, {}, 1),
    ],
)
@torch.no_grad()
def test_what_the_kernels_cannot_do_is_left_to_the_model(options, arguments, fewer):
    model, exact = pair("cpu", **options)
    tokens, before = torch.randint(50, (1, 5)), launches()
    assert_near(model(tokens, **arguments).logits, exact(tokens, **arguments).logits)
    assert launches() - before == LAUNCHES - fewer * LAYERS


@torch.no_grad()
def test_a_patch_keeps_checkpoints_survives_pickling_and_can_be_undone():
    model, tokens = build("cpu"), torch.randint(50, (1, 5))
    names, expected = list(model.state_dict()), model(tokens).logits
    twin = pickle.loads(pickle.dumps(patch(patch(model))))
    assert list(twin.state_dict()) == names
    before = launches()
    assert_near(twin(tokens).logits, expected)
    assert torch.equal(unpatch(twin)(tokens).logits, expected)
    assert launches() - before == LAUNCHES


def test_a_model_that_would_not_gain_is_named():
    with pytest.raises(tilec.ArgumentError, match="Linear has no layer of a Llama"):
        patch(torch.nn.Linear(2, 2))
    with pytest.warns(UserWarning, match="f16 or bf16"):
        patch(build("cpu", dtype=torch.float32))
    model = build("cpu")
    model.model.norm.forward = lambda x: x
    with pytest.raises(tilec.ArgumentError, match="already replaced"):
        patch(model)
