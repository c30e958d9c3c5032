"""Gives an autotuned Triton function its best showing.

The first call of a peer shares the GPU with other processes, so here it only compiles. The second,
which is a warm-up, has the GPU to itself and tunes. Later ones replay a graph, which keeps Python's
time out of what is measured.
"""

import functools
import importlib
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from unittest import mock

import torch


class TritonPeer:
    def __init__(self, module, function, *args, **kwargs):
        """`module` is imported at the first call, so that a missing package costs only the peer."""
        self.module = module
        self.call = lambda: getattr(importlib.import_module(module), function)(*args, **kwargs)
        self.step = self.compile
        self.result = None

    def __call__(self):
        self.step()
        return self.result

    def autotuners(self):
        from triton.runtime import Autotuner

        package = importlib.import_module(self.module).__package__
        modules = [module for name, module in sys.modules.items() if name.startswith(package)]
        return {v for module in modules for v in vars(module).values() if type(v) is Autotuner}

    def compile(self):
        import triton

        with ThreadPoolExecutor() as pool, triton.AsyncCompileMode(pool), ExitStack() as patches:
            for tuner in self.autotuners():
                tuner.cache.clear()
                tuner.do_bench = functools.partial(triton.testing.do_bench, warmup=1, rep=5)
                patches.enter_context(mock.patch.object(tuner, "run", compile_every_config(tuner)))
            self.call()
        self.step = self.tune

    def tune(self):
        self.call()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.result = self.call()
        self.step = graph.replay
        self.step()


def compile_every_config(tuner):
    def run(*args, warmup, **kwargs):
        for config in tuner.configs:
            named = kwargs | config.all_kwargs()
            if config.pre_hook:
                config.pre_hook(dict(zip(tuner.arg_names, args, strict=False)) | named)
            tuner.fn.run(*args, warmup=True, **named)

    return run
