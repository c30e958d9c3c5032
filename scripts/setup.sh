#!/usr/bin/env bash
# Installs what the build and the tests need on Debian 12, and says what. Only the Debian packages
# go outside the checkout. With nothing missing it does nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
  ccache clang-22 clang-format-22 clang-tidy-22 cmake g++ libclang-rt-22-dev lld-22 make ninja-build
  libmlir-22-dev llvm-22-dev llvm-22-tools mlir-22-tools libzstd-dev zlib1g-dev
  libcli11-dev libgmock-dev libgtest-dev libhiredis-dev libxxhash-dev nlohmann-json3-dev
  pkg-config python3-dev python3-venv
  redis-tools # It holds the server for the tests, and unlike redis-server starts no daemon.
)
# The driver's headers, libdevice, ptxas, and NVRTC with the headers that it reads.
cuda_wheels=(
  nvidia-cuda-runtime==13.0.96 nvidia-nvvm==13.0.88 nvidia-cuda-nvcc==13.0.88
  nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-cuda-cccl==13.0.85
)

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "setup: this is not Debian; make sure that you have the likes of: ${packages[*]}"
    return
  fi
  local missing=() package as_root=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "setup: installing Debian packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

install_python_tools() {
  cmp -s scripts/requirements.txt .cache/venv/requirements.txt && return
  echo "setup: installing into .cache/venv: $(grep -v '^#' scripts/requirements.txt | xargs)"
  python3 -m venv .cache/venv
  .cache/venv/bin/pip install -q --disable-pip-version-check -r scripts/requirements.txt
  cp scripts/requirements.txt .cache/venv/
}

# Looks where cmake/CudaFiles.cmake does.
has_cuda_13() {
  local root
  for root in .cache/cuda/nvidia/cu13 "${CUDA_HOME:-${CUDA_PATH:-/usr/local/cuda}}"; do
    if grep -qs '^#define CUDA_VERSION 13' "$root/include/cuda.h" &&
      [[ -f $root/nvvm/libdevice/libdevice.10.bc && -x $root/bin/ptxas ]]; then
      return 0
    fi
  done
  return 1
}

install_cuda_files() {
  has_cuda_13 && return
  echo "setup: there is no CUDA 13 toolkit; unpacking into .cache/cuda: ${cuda_wheels[*]}"
  rm -rf .cache/cuda
  .cache/venv/bin/pip install -q --disable-pip-version-check --no-deps --target .cache/cuda \
    "${cuda_wheels[@]}"
}

install_packages
install_python_tools
install_cuda_files
