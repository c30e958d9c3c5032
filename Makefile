# Short names for the usual jobs. CMake does the building.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
VENV := .cache/venv/bin

# Lets ccache reuse objects from another checkout, and those built with precompiled headers.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime

.PHONY: build setup setup-torch configure demo test lint format sanitize install package clean
.NOTPARALLEL:

build: configure
	cmake --build build -j $(JOBS)

setup:
	@scripts/setup.sh

# PyTorch and transformers, whose tests are skipped without them.
setup-torch: setup
	$(VENV)/pip install -q --disable-pip-version-check --no-compile --no-cache-dir \
	  -r scripts/requirements-torch.txt

configure: setup
	@test -f build/build.ninja || cmake --preset default

demo: configure
	cmake --build build -j $(JOBS) --target tilec tile-compiler embed-terse
	build/bin/tilec compile kernels/matmul.tile -D T=bf16 -o build/matmul.ptx
	@echo "wrote build/matmul.ptx, with $$(grep -c 'wgmma.mma_async' build/matmul.ptx) wgmma instructions"
	build/bin/tilec explain kernels/matmul.tile -D T=bf16
	build/bin/tilec run kernels/matmul.tile -D T=bf16 a='[[1,2],[3,4]]' b='[[5,6],[7,8]]'
	build/bin/embed-terse

test: build
	ctest --test-dir build -j $(JOBS) --output-on-failure --no-tests=error
	@$(MAKE) --no-print-directory lint

lint: build
	$(VENV)/python scripts/lint.py --jobs $(JOBS)

format: setup
	$(VENV)/python scripts/lint.py --format

# The runtime's tests again, with the runtime and the fake driver instrumented.
sanitize: build
	for preset in asan tsan; do \
	  cmake --preset $$preset && cmake --build build-$$preset -j $(JOBS) --target runtime-tests && \
	  TILE_COMPILER_LIBRARY=build/lib/libtile-compiler.so build-$$preset/bin/runtime-tests \
	    --gtest_brief=1 || exit; \
	done

# A wheel and an archive of the installed tree, in dist/.
package: build
	cpack --config build/CPackConfig.cmake
	CMAKE_CXX_COMPILER_LAUNCHER=ccache $(VENV)/pip wheel --no-deps --wheel-dir dist .

install: build
	cmake --install build --prefix $(PREFIX) --strip

clean:
	rm -rf build build-asan build-tsan dist
