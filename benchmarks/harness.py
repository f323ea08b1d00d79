"""Time a job beside its peers, and refuse to report it unless the answers agree."""

import gc
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Call = Callable[[], Any]


def close(ours: Any, theirs: Any) -> bool:
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, rtol=1e-7, atol=1e-9)


@dataclass
class Job:
    """Calls that answer the same question. `target` is the least speed-up over the fastest peer."""

    name: str
    ours: Call
    peers: dict[str, Call]
    target: float | None = 1.0
    agree: Callable[[Any, Any], bool] = close


def timed(call: Call) -> tuple[float, Any]:
    gc.collect()
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def measure(job: Job, rounds: int) -> dict[str, float]:
    """Give median seconds by name. The calls take turns, so that drift touches all alike."""
    first, answer = timed(job.ours)
    trial = {}
    for name, call in job.peers.items():
        trial[name], theirs = timed(call)
        if not job.agree(answer, theirs):
            raise SystemExit(f"{job.name}: {name} gives {theirs}, polars_eval gives {answer}")
    # A peer that is seconds slow and far behind the fastest is not worth timing again.
    cutoff = max(1.0, 1.5 * min(trial.values()))
    calls = {"ours": job.ours} | {name: job.peers[name] for name in trial if trial[name] <= cutoff}
    times = {name: [] for name in calls}
    for _ in range(rounds * (5 if max(first, min(trial.values())) < 0.2 else 1)):
        for name, call in calls.items():
            times[name].append(timed(call)[0])
    return trial | {name: statistics.median(seconds) for name, seconds in times.items()}


HEADER = (
    "| Job | Ours, ms | Fastest peer, ms | Ratio | Target | Other peers, ms |\n" + "|---" * 6 + "|"
)


def table_row(job: Job, seconds: dict[str, float]) -> str:
    def shown(name: str) -> str:
        ms = seconds[name] * 1000
        return f"{ms:,.0f}" if ms >= 10 else f"{ms:.1f}"

    fastest, *others = sorted(job.peers, key=seconds.__getitem__)
    ratio = seconds[fastest] / seconds["ours"]
    target = "" if job.target is None else f"{job.target:.3g}{' **missed**' * (ratio < job.target)}"
    rest = ", ".join(f"{name} {shown(name)}" for name in others)
    peer = f"{fastest} {shown(fastest)}"
    return f"| {job.name} | {shown('ours')} | {peer} | {ratio:.3g} | {target} | {rest} |"
