"""Results as a Markdown table."""

import statistics
from collections import defaultdict

HEADER = [
    "| case | tilec, us | rate | peer | peer, us | ratio | target | configuration |",
    "|---|--:|--:|---|--:|--:|--:|---|",
]


def rows(result):
    if "failure" in result:
        return [f"| {result['name']} | | | | | | | **{result['failure'].splitlines()[0]}** |"]
    ours = (
        f"| {result['name']} | {result['microseconds']:.1f} | {result['rate']:.0f} {result['unit']}"
    )
    lines = [
        f"{ours} | {name} | failed | | | {result['config']} |" for name in result["skipped_peers"]
    ]
    for name, peer in result["peers"].items():
        target = "" if peer["target"] is None else f"{peer['target']:.2f}"
        if target and peer["ratio"] < peer["target"]:
            target += " (missed)"
        theirs = f"{name} | {peer['microseconds']:.1f} | {peer['ratio']:.3f}"
        lines.append(f"{ours} | {theirs} | {target} | {result['config']} |")
    return lines


def markdown(machine, results):
    ratios = defaultdict(list)
    for result in results:
        for name, peer in result.get("peers", {}).items():
            ratios[result["name"].split("/")[0], name].append(peer["ratio"])
    return "\n".join(
        [
            ", ".join(f"{key} {value}" for key, value in machine.items()) + ".",
            "Medians with a cold L2. A ratio is the peer's time over ours, so above 1 is faster.",
            "",
            *HEADER,
            *(row for result in results for row in rows(result)),
            "",
            "| group | peer | cases | geometric mean | lowest |",
            "|---|---|--:|--:|--:|",
            *(
                f"| {group} | {peer} | {len(values)} | {statistics.geometric_mean(values):.3f} "
                f"| {min(values):.3f} |"
                for (group, peer), values in ratios.items()
            ),
            "",
        ]
    )
