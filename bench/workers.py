"""Measures cases in several processes, so that their peers compile side by side.

The processes go in waves: all prepare a case at once, and then each has the GPU to itself. One that
fails or hangs is replaced, and costs only its own case.
"""

import gc
import multiprocessing
import os
import time

SECONDS_FOR_A_STEP = 120


def serve(connection, options):
    # The workers use all cores as it is.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    import library  # noqa: F401 (adds its cases)
    import torch
    import torch._inductor.compile_fx  # Slow, so all workers had better import it at once.
    from cases import CASES
    from measure import measure, prepare

    cases = {case.name: case for case in CASES}
    while True:
        case = cases[connection.recv()]
        try:
            prepared = prepare(case, options.without)
            connection.send(None)
            connection.recv()
            result = measure(case, *prepared, options.rounds)
        except Exception as error:
            connection.send({"name": case.name, "failure": f"{type(error).__name__}: {error}"})
            return
        del prepared
        gc.collect()
        torch.cuda.empty_cache()
        # Only now, since freeing memory would disturb the next worker's times.
        connection.send(result)


class Worker:
    def __init__(self, options):
        self.options = options
        self.start()

    def start(self):
        processes = multiprocessing.get_context("spawn")
        self.connection, theirs = processes.Pipe()
        self.process = processes.Process(target=serve, args=(theirs, self.options))
        self.process.start()

    def stop(self):
        self.process.kill()
        self.process.join()

    def ask(self, name):
        self.name, self.deadline = name, time.monotonic() + SECONDS_FOR_A_STEP
        self.connection.send(name)

    def answer(self):
        try:
            if not self.connection.poll(max(self.deadline - time.monotonic(), 0)):
                raise TimeoutError
            result = self.connection.recv()
        except (EOFError, OSError):
            result = {"name": self.name, "failure": "the process hung or died"}
        if result and "failure" in result:
            self.stop()
            self.start()
        return result


def results_of(names, options):
    workers = [Worker(options) for _ in range(min(options.jobs, len(names)))]
    waves = [names[first : first + len(workers)] for first in range(0, len(names), len(workers))]
    try:
        for wave in waves:
            for worker, name in zip(workers, wave, strict=False):
                worker.ask(name)
            failures = [worker.answer() for worker in workers[: len(wave)]]
            for worker, failure in zip(workers, failures, strict=False):
                if not failure:
                    worker.ask(worker.name)
                result = failure or worker.answer()
                if len(wave) > 1 and "out of memory" in result.get("failure", ""):
                    waves.append([worker.name])
                else:
                    yield result
    finally:
        for worker in workers:
            worker.stop()
