"""What NVIDIA's assembler makes of generated code. It needs no GPU.

ptxas reports lost speed as mere information: C7510 and its kin when it serialises wgmma, and C7504
or C7508 when it ignores setmaxnreg.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
KERNELS = TESTS.parent / "kernels"
PTXAS = shutil.which(os.environ.get("TILE_TEST_PTXAS", "ptxas"))

# A file, then its kernel if it has several, then definitions, and -name for what is left out.
CORE = [
    "matmul T=bf16",
    "softmax T=bf16 N=8192",
    "attention T=bf16 D=128 DV=128 causal=true",
]
HOPPER = [
    *CORE,
    "matmul T=f16 BM=64 BN=64 BK=128",
    "matmul T=bf16 BM=128 BN=64",
    "matmul T=bf16 multicast=1",
    "matmul T=bf16 BM=192 BN=128",
    "matmul T=bf16 BM=128 BN=128 warps=16",
    "softmax T=bf16 N=128",
    "softmax T=bf16 N=50257",
    "softmax T=bf16 N=128256",
    "attention T=bf16 D=128 DV=128",
    "attention T=bf16 D=128 DV=128 BN=176",
    "attention T=f16 D=64 DV=64",
    "attention T=f16 D=64 DV=64 BM=192",
    "attention T=f16 D=80 DV=80 causal=true",
    "../tests/lit/pipeline/epilogue T=bf16",
]
VARIANTS = [
    "window",
    "q_lens",
    "kv_lens",
    "mask",
    "bias",
    "key_bias",
    "slopes",
    "softcap",
    "dropout",
]
DECODE = "decode_attention decode_attention_splits T=bf16 U=f32 H=32 G=8 D=128 DV=128"
# At the benchmark's shapes. A tuned name is given only where a launch's sizes choose its default.
LIBRARY = [
    "rms_norm T=bf16 W=bf16 N=8192",
    "layer_norm T=bf16 W=bf16 N=4096",
    "rope T=bf16 C=bf16 H=32 G=8 R=64",
    "swiglu T=bf16",
    *[
        f"cross_entropy cross_entropy_rows T=bf16 V={classes} mean=true"
        " -weight -z_loss -correct -predicted -smoothing -softcap"
        for classes in (32000, 50257, 128256)
    ],
    "modulated_rms_norm modulated_rms_norm T=bf16 W=bf16 H=8192",
    *[
        f"modulated_rms_norm modulated_rms_norm_parts T=bf16 U=f32 W=bf16 H={width} mode=0"
        for width in (3072, 8192)
    ],
    "modulated_rms_norm modulated_rms_norm_rows T=bf16 W=bf16 H=8192 mode=0",
    *[
        "attention_variants T=bf16 U=bf16 D=128 DV=128"
        + "".join(f" -{other}" for other in VARIANTS if other != option)
        for option in VARIANTS
    ],
    "fp8_attention T=e4m3 O=bf16 D=64",
    "fp8_attention T=e4m3 O=bf16 D=128",
    "fp8_attention T=e4m3 O=bf16 D=128 fast=true",
    f"{DECODE} -table",
    f"{DECODE} page=16",
    "splits T=bf16",
    "mla_decode mla_decode_splits T=bf16 U=bf16 D=512 DP=64 BH=16",
    "mla_decode mla_decode_splits T=bf16 U=bf16 D=512 DP=64 BH=64",
    "split_k_matmul split_k_products T=bf16 U=f32",
    "fp8_matmul fp8_matmul A=e4m3 W=e4m3 T=bf16",
    "fp8_matmul fp8_matmul A=e4m3 W=e4m3 T=bf16 BN=192",
    "fp8_matmul fp8_block_matmul A=e4m3 W=e4m3 T=bf16",
    "causal_conv1d causal_conv1d_fn T=bf16 U=bf16 W=4",
    "causal_conv1d causal_conv1d_update T=bf16 U=bf16 W=4",
    "mamba2 mamba_chunk_scan_combined T=bf16 U=bf16 S=bf16 N=128",
    "mamba2 selective_state_update T=bf16 U=bf16 S=bf16 N=128",
    "fused_moe moe_route U=f32 E=64 K=6 renormalize=false",
    *[f"fused_moe moe_up T=bf16 BM={rows} top_k=2" for rows in (16, 64, 128)],
    *[f"fused_moe moe_down T=bf16 BM={rows}" for rows in (16, 64, 128)],
]

pytestmark = pytest.mark.skipif(not PTXAS, reason="there is no ptxas")


def option_for(word):
    if word.startswith("-"):
        return f"--without={word[1:]}"
    return ("-D" if "=" in word else "-k") + word


def assemble(prefix, folder, case, architecture):
    """Gives the PTX and the assembler's report."""
    file, *words = case.split()
    options = [option_for(word) for word in words]
    ptx = folder / "kernel.ptx"
    compile_to_ptx = [prefix / "bin/tilec", "compile", KERNELS / f"{file}.tile", "-o", ptx]
    subprocess.run([*compile_to_ptx, "--arch", architecture, *options], check=True)
    command = [PTXAS, "-v", f"-arch={architecture}", ptx, "-o", folder / "kernel.cubin"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if "'gpu-name'" in result.stderr:
        pytest.skip(f"this ptxas does not know {architecture}")
    assert result.returncode == 0, result.stderr
    return ptx.read_text(), result.stderr


@pytest.mark.parametrize("case", [*HOPPER, *LIBRARY])
def test_hopper_code_loses_no_speed(prefix, tmp_path, case):
    ptx, report = assemble(prefix, tmp_path, case, "sm_90a")
    assert " 0 bytes spill stores" in report
    assert not re.search(r"C75\d\d", report)

    # A block that starts with fewer registers than its roles ask for would wait for ever.
    asked = dict(re.findall(r"setmaxnreg\.(inc|dec)\S+ (\d+)", ptx))
    threads = int(re.search(r"\.reqntid (\d+)", ptx)[1])
    given = int(re.search(r"Used (\d+) registers", report)[1])
    assert int(asked.get("inc", 0)) * (threads - 128) + int(asked.get("dec", 0)) * 128 <= (
        given * threads
    )


@pytest.mark.parametrize("architecture", ["sm_80", "sm_86", "sm_89", "sm_100", "sm_120"])
@pytest.mark.parametrize("case", [*CORE, "fp8_attention T=e4m3 O=e4m3 D=64"])
def test_other_architectures_assemble(prefix, tmp_path, case, architecture):
    ptx, report = assemble(prefix, tmp_path, case, architecture)
    assert f"for '{architecture}'" in report
    assert ("mma.sync" in ptx and "cp.async.cg" in ptx) == ("softmax" not in case)


@pytest.mark.parametrize("architecture", ["sm_89", "sm_90a", "sm_100", "sm_120"])
@pytest.mark.parametrize("dtype", ["bf16", "f32"])
def test_atomic_sums_assemble(prefix, tmp_path, dtype, architecture):
    case = f"../tests/lit/pipeline/atomic_sums rows T={dtype}"
    ptx, _ = assemble(prefix, tmp_path, case, architecture)
    assert bool(re.search(r"red\.\S+\.v4", ptx)) == (architecture != "sm_89")
