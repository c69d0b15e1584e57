"""Run untrusted commands in cleat's sandbox, in the manner of subprocess.

    result = cleat.run(["python3", "-"], input=b"print(1)", timeout="2s", memory="64M")

Keywords are the options of `cleat sandbox`, with underscores for dashes. The forms for asyncio are in cleat.aio.
"""

from subprocess import DEVNULL, PIPE, STDOUT, TimeoutExpired

from ._checks import check, validate, version
from ._errors import Error, SandboxWarning
from ._process import Process, run, spawn
from ._result import Result
from ._sandbox import Sandbox

__all__ = [
    "DEVNULL",
    "PIPE",
    "STDOUT",
    "Error",
    "Process",
    "Result",
    "Sandbox",
    "SandboxWarning",
    "TimeoutExpired",
    "check",
    "run",
    "spawn",
    "validate",
    "version",
]
