"""How a command has ended, and what has been captured of its output."""

from __future__ import annotations

import io
import json
from dataclasses import dataclass, field
from typing import Any

DEFAULT_LIMIT = 64 << 20
READ_SIZE = 64 << 10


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


class Capture:
    """Output in memory.

    The default limit is kept here, as one in the request would replace a lower limit of a preset or a policy file.
    """

    def __init__(self, has_own_limit: bool) -> None:
        self.stdout = io.BytesIO()
        self.stderr = io.BytesIO()
        self.has_overflowed = False
        self._has_own_limit = has_own_limit

    def add(self, stream: io.BytesIO, data: bytes) -> None:
        room = DEFAULT_LIMIT - self.stdout.tell() - self.stderr.tell()
        if len(data) > room and not self._has_own_limit:
            self.has_overflowed = True
            data = data[:room]
        if data:
            stream.write(data)

    def result(self, report_text: str) -> Result:
        report = json.loads(report_text)
        if self.has_overflowed:
            report["outcome"] = "output-limit"
        return Result(
            outcome=report["outcome"],
            exit_code=report["exitCode"],
            signal=report["signal"],
            stdout=self.stdout.getvalue(),
            stderr=self.stderr.getvalue(),
            wall_seconds=report["wallSeconds"],
            cpu_seconds=report["cpuSeconds"],
            peak_memory_bytes=report["peakMemoryBytes"],
            max_rss_bytes=report["maxRssBytes"],
            report=report,
        )
