"""Writes results as the tables of docs/performance.md and the README's chart.

    python bench/report.py RESULTS.json ... [--page PAGE.md] [--chart CHART.svg]

Where several files have one case, the last is taken. A case from another GPU than most is marked.
Only the part of the page between the lines <!-- results --> and <!-- /results --> is replaced.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import geometric_mean

from chart import bar_chart

DOCS = Path(__file__).parent.parent / "docs"
PAGE, CHART = DOCS / "performance.md", DOCS / "speed.svg"
BEGIN, END = "<!-- results -->\n", "<!-- /results -->\n"

# By the first part of a case's name, in the order of the page: a title, and what the rest gives.
GROUPS = {
    "main": ("Matmul and softmax", "case"),
    "gemm": ("bf16 GEMM", "M x N x K"),
    "skinny": ("GEMM with few rows", "M x N x K"),
    "split_k": ("Split-K GEMM", "M x N x K"),
    "fp8": ("fp8 GEMM", "M = N = K"),
    "scaled_fp8": ("Scaled fp8 GEMM", "M = N = K"),
    "moe": ("Mixture of experts", "tokens x width x inner x experts x k"),
    "attention": ("Attention", "B x H x S x D"),
    "variants": ("Attention variants", "B x H x S x D"),
    "fp8_attention": ("fp8 attention", "B x H x S x D"),
    "decode": ("Decode attention", "B x S"),
    "mla": ("MLA decode", "B x H x S"),
    "softmax": ("Softmax", "rows x N"),
    "rms_norm": ("RMS norm", "rows x N"),
    "cross_entropy": ("Cross entropy", "rows x classes"),
    "modulated_forward": ("Modulated RMS norm", "rows x N"),
    "modulated_backward": ("Modulated RMS norm, backward", "rows x N"),
    "layer": ("The rest of a layer", "case"),
    "mamba2": ("Mamba2", "case"),
    "variations": ("Users' variations", "case"),
    "latency": ("Waits", "case"),
}
HEADLINES = [
    ("gemm", "cuBLAS"),
    ("fp8", "cuBLASLt"),
    ("moe", "grouped GEMM"),
    ("attention", "cuDNN"),
    ("variants", "FlexAttention"),
    ("fp8_attention", "Triton"),
    ("mla", "Triton"),
    ("mamba2", "mamba-ssm"),
    ("cross_entropy", "Liger"),
    ("softmax", "copy"),
    ("rms_norm", "copy"),
]


def title_of(group):
    return GROUPS.get(group, (group,))[0]


def grouped(results):
    groups = defaultdict(list, {group: [] for group in GROUPS})
    for result in results:
        groups[result["name"].partition("/")[0]].append(result)
    return {group: members for group, members in groups.items() if members}


def by_peer(results):
    peers = defaultdict(list)
    for result in results:
        for name, peer in result.get("peers", {}).items():
            peers[name].append(peer)
    return peers


def misses(peer):
    return peer["target"] is not None and peer["ratio"] < peer["target"]


def ratio_cell(peer):
    if misses(peer):
        # Enough digits that a near miss does not read as equal to its target.
        digits = 3 if peer["target"] - peer["ratio"] < 0.01 else 2
        return f"**{peer['ratio']:.{digits}f}** < {peer['target']:.2f}"
    return f"{peer['ratio']:.2f}"


def duration(microseconds):
    if microseconds < 1e3:
        return f"{microseconds:.{2 if microseconds < 10 else 1}f} us"
    return f"{microseconds / 1e3:.1f} ms" if microseconds < 1e6 else f"{microseconds / 1e6:.2f} s"


def failure_of(result):
    return f"**{result['failure'].splitlines()[0][:80].replace('|', '/')}**"


def line(cells):
    return f"| {' | '.join(cells)} |"


def table(header, body, text_columns=(0,)):
    rule = "|".join("---" if i in text_columns else "--:" for i in range(len(header)))
    padded = ([*cells, *[""] * (len(header) - len(cells))] for cells in body)
    return [line(header), f"|{rule}|", *map(line, padded), ""]


def summary(groups):
    body = []
    for group, results in groups.items():
        for name, peers in by_peer(results).items():
            ratios = [peer["ratio"] for peer in peers]
            aimed = [peer for peer in peers if peer["target"] is not None]
            met = f"{len(aimed) - sum(map(misses, aimed))} of {len(aimed)}" if aimed else ""
            numbers = (f"{f(ratios):.2f}" for f in (geometric_mean, min, max))
            body.append([title_of(group), name, str(len(ratios)), *numbers, met])
    header = ["work", "peer", "cases", "geometric mean", "lowest", "highest", "targets met"]
    return table(header, body, (0, 1))


def kernel_table(group, results):
    peers = by_peer(results)
    names = list(dict.fromkeys([*peers, *(n for r in results for n in r.get("skipped_peers", ()))]))
    body = []
    for result in results:
        cells = [result["name"].partition("/")[2]]
        if "failure" in result:
            cells.append(failure_of(result))
        else:
            cells += [f"{result['microseconds']:.1f}", f"{result['rate']:.0f} {result['unit']}"]
            shown = dict.fromkeys(result["skipped_peers"], "failed")
            shown |= {name: ratio_cell(peer) for name, peer in result["peers"].items()}
            cells += [shown.get(name, "") for name in names]
        body.append(cells)
    if any(len(of_one) > 1 for of_one in peers.values()):
        means = (f"{geometric_mean(p['ratio'] for p in of_one):.2f}" for of_one in peers.values())
        body.append(["geometric mean", "", "", *means])
    return table([GROUPS.get(group, ("", "case"))[1], "us", "rate", *names], body)


def latency_table(results):
    body = []
    for result in results:
        cells = [result["name"].partition("/")[2]]
        if "failure" in result:
            body.append([*cells, failure_of(result)])
            continue
        ours, limit = duration(result["microseconds"]), result.get("limit_microseconds")
        if limit and result["microseconds"] > limit:
            ours = f"**{ours}** > {duration(limit)}"
        peers = result["peers"].items()
        theirs = ", ".join(f"{name}, {duration(peer['microseconds'])}" for name, peer in peers)
        ratios = ", ".join(ratio_cell(peer) for _, peer in peers)
        body.append([*cells, ours, theirs, ratios, result["note"]])
    return table(["case", "tilec", "peer", "ratio", "note"], body, (0, 2, 4))


def rows(result):
    """One result in a line, to show progress."""
    if "failure" in result:
        return [result["name"], failure_of(result)]
    ratios = (f"{name} {ratio_cell(peer)}," for name, peer in result["peers"].items())
    skipped = (f"{name} failed," for name in result["skipped_peers"])
    ours = f"{duration(result['microseconds'])}, {result['rate']:.0f} {result['unit']},"
    return [result["name"], ours, *ratios, *skipped, result["config"]]


def markdown(machine, results):
    groups = grouped(results)
    lines = [
        ", ".join(value if key == "GPU" else f"{key} {value}" for key, value in machine.items())
        + ".",
        "A ratio is the peer's time over ours, so above 1 is faster. Bold misses its target.",
        "",
        *summary({group: of_one for group, of_one in groups.items() if group != "latency"}),
    ]
    for group, of_one in groups.items():
        lines += [f"### {title_of(group)}", ""]
        lines += latency_table(of_one) if group == "latency" else kernel_table(group, of_one)
    return "\n".join(lines)


def headline_chart(results):
    groups, bars, gpus = grouped(results), [], {}
    for group, name in HEADLINES:
        if ratios := [peer["ratio"] for peer in by_peer(groups.get(group, []))[name]]:
            gpus |= {result["gpu"]: None for result in groups[group]}
            title = "Mamba2 chunk scan" if group == "mamba2" else title_of(group)
            bars.append((title, f"vs {'a device copy' if name == 'copy' else name}", ratios))
    return bar_chart(f"Speed relative to a peer, on an {' and an '.join(gpus)}", bars)


def merged(paths):
    machine, results = {}, {}
    for path in paths:
        document = json.loads(path.read_text())
        if not isinstance(document, dict) or document.get("format") != 1:
            raise ValueError(f"{path} is no results file of format 1")
        if not isinstance(document.get("results"), list):
            raise ValueError(f"{path} is from neither run.py nor latency.py")
        machine |= document["machine"]
        results |= {r["name"]: r | {"gpu": machine["GPU"]} for r in document["results"]}
    gpus = [gpu for gpu, _ in Counter(r["gpu"] for r in results.values()).most_common()]
    for result in results.values():
        if result["gpu"] != gpus[0]:
            result["name"] += f" ({result['gpu'].removeprefix('NVIDIA ')})"
    return machine | {"GPU": ", or where marked ".join(gpus)}, list(results.values())


def publish(paths, page=PAGE, chart=CHART):
    machine, results = merged(paths)
    before, begin, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"{page} lacks the lines {BEGIN.strip()} and {END.strip()}")
    page.write_text(f"{before}{begin}\n{markdown(machine, results)}\n{end}{after}")
    chart.write_text(headline_chart(results))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--page", type=Path, default=PAGE)
    parser.add_argument("--chart", type=Path, default=CHART)
    options = parser.parse_args()
    try:
        publish(options.results, options.page, options.chart)
    except (OSError, ValueError) as error:
        sys.exit(str(error))
