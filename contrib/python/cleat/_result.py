"""How a command has ended."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Result:
    """How a command has ended. Read outcome first, as a command can exit with any code.

    outcome is "exited", "signaled", "timeout", "cpu-limit", "memory-limit" or "output-limit"; later releases may
    add more. One of exit_code and signal is None. stdout and stderr are what run or communicate has captured.
    A size is None if it is not known. report is the whole of `cleat sandbox --report`.
    """

    outcome: str
    exit_code: int | None
    signal: int | None
    stdout: bytes
    stderr: bytes
    wall_seconds: float
    cpu_seconds: float
    peak_memory_bytes: int | None
    max_rss_bytes: int | None
    report: dict[str, Any] = field(repr=False, compare=False)


def make_result(report_text: str, stdout: bytes, stderr: bytes) -> Result:
    report = json.loads(report_text)
    return Result(
        outcome=report["outcome"],
        exit_code=report["exitCode"],
        signal=report["signal"],
        stdout=stdout,
        stderr=stderr,
        wall_seconds=report["wallSeconds"],
        cpu_seconds=report["cpuSeconds"],
        peak_memory_bytes=report["peakMemoryBytes"],
        max_rss_bytes=report["maxRssBytes"],
        report=report,
    )
