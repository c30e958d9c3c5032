"""Checks and times a Llama or Qwen2 model with tilec's kernels in it. Needs `transformers`.

    python bench/transformer.py [MODEL] [--random] [--batch N] [--prompt N] [--tokens N]

MODEL is a name on the Hugging Face hub or a folder. With --random only its config is read, and the
weights are random. Without MODEL it has the shape of Llama 3.1 8B, and random weights.

Prefill is one call on the prompt. Decoding is greedy, and reads each token back as `generate` does.
The compiled variants decode from a static cache in CUDA graphs, and take minutes to compile.
The package is found as run.py finds it.
"""

import argparse
import copy
import json
import statistics
import sys
import time
from pathlib import Path

import torch
import transformers
from installation import put_package_on_path

VARIANTS = ("unpatched", "tilec", "torch.compile", "tilec+torch.compile")
TARGETS = {"prefill": 1.1, "decode": 1.3}
# The patched model may be this many times as far from f32 as rounding takes the unpatched one.
ERROR_ALLOWED = 2
CHECKED_STEPS = 4

LLAMA_3_1_8B = {
    "vocab_size": 128256,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "rms_norm_eps": 1e-5,
    "max_position_embeddings": 131072,
    "rope_parameters": {
        "rope_type": "llama3",
        "rope_theta": 500000.0,
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 8192,
    },
}


def load(options):
    models = transformers.AutoModelForCausalLM
    if options.model and not options.random:
        return models.from_pretrained(options.model, dtype=torch.bfloat16).to(options.device).eval()
    config = (
        transformers.AutoConfig.from_pretrained(options.model)
        if options.model
        else transformers.LlamaConfig(**LLAMA_3_1_8B)
    )
    with torch.device(options.device):
        return models.from_config(config, dtype=torch.bfloat16).eval()


class Variant:
    """One way to run the model, on the same weights as the others."""

    def __init__(self, name, model, room):
        from tilec.transformers import patch

        self.model = copy.deepcopy(model, {id(weight): weight for weight in model.parameters()})
        if "tilec" in name:
            patch(self.model)
        self.whole = self.step = self.model
        self.static_cache = None
        if "torch.compile" in name:
            self.whole = torch.compile(self.model, fullgraph=True, dynamic=False)
            self.step = torch.compile(self.model, fullgraph=True, mode="reduce-overhead")
            self.static_cache = transformers.StaticCache(model.config, max_cache_len=room)

    def prefill(self, prompt):
        cache = transformers.DynamicCache(config=self.model.config)
        return self.whole(prompt, past_key_values=cache, logits_to_keep=1).logits[:, 0]

    def start(self, prompt):
        """Fills a cache for `decode`."""
        if self.static_cache is not None:
            self.static_cache.reset()
        output = self.model(prompt, past_key_values=self.static_cache, logits_to_keep=1)
        self.cache = output.past_key_values

    def decode(self, token):
        return self.step(token, past_key_values=self.cache).logits[:, 0].clone()

    def generate(self, token, count):
        for _ in range(count):
            token = self.decode(token).argmax(1, keepdim=True)
            token.tolist()


def logits_in_f32(model, tokens, count):
    """The last `count` logits. Only one part is widened at a time, to spare memory."""

    def widen(module, _):
        module.float()

    def narrow(module, *_):
        module.bfloat16()

    parts = [model.model.embed_tokens, *model.model.layers, model.model.norm, model.lm_head]
    hooks = [part.register_forward_pre_hook(widen) for part in parts]
    hooks += [part.register_forward_hook(narrow) for part in parts]
    logits = model(tokens, use_cache=False, logits_to_keep=count).logits
    for hook in hooks:
        hook.remove()
    return logits


def column(tokens, at):
    """With the strides of a generated token, since others would be compiled for anew."""
    return tokens[:, at, None].clone(memory_format=torch.contiguous_format)


def checked_logits(variant, phase, prompt, following):
    if phase == "prefill":
        return variant.prefill(prompt)[:, None].float()
    variant.start(prompt)
    steps = [variant.decode(column(following, at)) for at in range(CHECKED_STEPS)]
    return torch.stack(steps, 1).float()


def relative_error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


def prepare_run(variant, phase, prompt, count):
    """What is timed, and how many tokens it handles."""
    if phase == "prefill":
        return lambda: variant.prefill(prompt).argmax(1).tolist(), prompt.numel()
    variant.start(prompt)
    token = column(prompt, 0)
    token.tolist()
    return lambda: variant.generate(token, count), len(prompt) * count


def tokens_per_second(run, tokens):
    start = time.perf_counter()
    run()
    return tokens / (time.perf_counter() - start)


def gpu_time(run, tokens):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        run()
    times = {event.key: event.self_device_time_total for event in profile.key_averages()}
    ours = {name: each / tokens for name, each in times.items() if name.startswith("tile_")}
    total = sum(times.values()) / tokens
    return {
        "microseconds_a_token": total,
        "share_in_tilec": sum(ours.values()) / total,
        "tilec_kernels": ours,
    }


def measure(phase, variants, prompt, following, exact, options):
    results, logits = {}, {}
    for name, variant in variants.items():
        start = time.perf_counter()
        logits[name] = checked_logits(variant, phase, prompt, following)
        results[name] = {
            "error_to_unpatched": relative_error(logits[name], logits["unpatched"]),
            "error_to_f32": relative_error(logits[name], exact),
            "warm_up_seconds": time.perf_counter() - start,
        }
        print(phase, name, results[name], file=sys.stderr, flush=True)
        allowed = ERROR_ALLOWED * results["unpatched"]["error_to_f32"]
        if not results[name]["error_to_f32"] <= allowed:
            sys.exit(f"{name}: wrong logits in {phase}")

    rates = {name: [] for name in variants}
    for _ in range(options.rounds):
        for name, variant in variants.items():
            run = prepare_run(variant, phase, prompt, options.tokens)
            rates[name].append(tokens_per_second(*run))
    for name, result in results.items():
        result["tokens_per_second"] = statistics.median(rates[name])
        result["ratio"] = result["tokens_per_second"] / results["unpatched"]["tokens_per_second"]
    results["tilec"]["target"] = TARGETS[phase]
    return results


def work_as_it_grows(variant, prompt):
    """What the runtime compiles, loads or tunes at lengths that the warm-up has not met."""
    import tilec

    def run(length):
        variant.start(prompt[:, :length])
        variant.generate(prompt[:, :1], 2)

    longest = prompt.shape[1]
    lengths = sorted({longest, *(n for n in (2**i + i for i in range(2, 20)) if n < longest)})
    run(lengths[0])
    before = tilec.counters()
    for length in lengths[1:]:
        run(length)
    after = tilec.counters()
    counts = {name: after[name] - before[name] for name in ("compiles", "cache_hits", "searches")}
    return {"lengths": lengths, **counts}


def parse(arguments):
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--random", action="store_true")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--prompt", type=int, default=4096)
    parser.add_argument("--tokens", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--phases", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--also", nargs="*", choices=VARIANTS[2:], default=[VARIANTS[2]])
    parser.add_argument("--device", default="cuda", help="cpu runs the interpreter, for testing")
    parser.add_argument("--out", type=Path, default=Path("build/bench/transformer.json"))
    options = parser.parse_args(arguments)
    if min(options.batch, options.prompt, options.tokens, options.rounds) < 1:
        parser.error("--batch, --prompt, --tokens and --rounds must be at least 1")
    if options.device != "cpu" and not torch.cuda.is_available():
        parser.error("there is no GPU")
    return options


@torch.no_grad()
def main(arguments=None):
    put_package_on_path()
    options = parse(arguments)
    torch.manual_seed(0)
    model = load(options)
    shape = (options.batch, options.prompt + CHECKED_STEPS)
    tokens = torch.randint(model.config.vocab_size, shape, device=options.device)
    prompt, following = tokens[:, : options.prompt].contiguous(), tokens[:, options.prompt :]
    exact = logits_in_f32(model, tokens, CHECKED_STEPS + 1)
    exact = {"prefill": exact[:, :1], "decode": exact[:, 1:]}
    room = options.prompt + max(options.tokens, CHECKED_STEPS)
    variants = {name: Variant(name, model, room) for name in (*VARIANTS[:2], *options.also)}

    document = {
        "format": 1,
        "machine": {
            "GPU": torch.cuda.get_device_name() if prompt.is_cuda else None,
            "PyTorch": torch.__version__,
            "transformers": transformers.__version__,
        },
        "model": options.model or "Llama-3.1-8B shape",
        "random_weights": options.random or not options.model,
        **{name: getattr(options, name) for name in ("batch", "prompt", "tokens")},
    }
    options.out.parent.mkdir(parents=True, exist_ok=True)

    # Written each time, so that a run that is cut short leaves what it has.
    def record(name, value):
        document[name] = value
        options.out.write_text(json.dumps(document, indent=1) + "\n")

    record("growth", work_as_it_grows(variants["tilec"], prompt))
    print("as the sequence grows:", document["growth"], flush=True)
    for phase in options.phases:
        record(phase, measure(phase, variants, prompt, following, exact[phase], options))
        for name, result in document[phase].items():
            rate, ratio = result["tokens_per_second"], result["ratio"]
            print(f"{phase:8} {name:20} {rate:10.1f} tokens/s {ratio:6.2f} x", flush=True)
    # Last, since the profiler leaves launches slower.
    for phase in options.phases if prompt.is_cuda else ():
        profile = gpu_time(*prepare_run(variants["tilec"], phase, prompt, CHECKED_STEPS))
        record(f"{phase}_gpu_time", profile)
        print(f"{phase:8} {profile['share_in_tilec']:.1%} of GPU time is in tilec's kernels")


if __name__ == "__main__":
    main()
