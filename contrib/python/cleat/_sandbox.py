"""Kept sandboxes for callers that block."""

from __future__ import annotations

from collections.abc import Sequence
from subprocess import DEVNULL, PIPE

from ._kept import COPY_LIMIT, Kept
from ._library import Text
from ._process import Process, run_to_end
from ._result import Result
from ._streams import Choices, Stream, choices_for_run


class Sandbox:
    """A sandbox that keeps /tmp, its loopback and background processes between commands.

    One without a name ends with this object, or with the program. One with a name stays until it is closed.
    Leaving a `with` block closes either. Any thread may call any method at any time.
    """

    def __init__(self, name: str | None = None, **options: object) -> None:
        self._kept = Kept(name, options)

    @classmethod
    def attach(cls, name: str) -> Sandbox:
        """Finds a sandbox that has a name. Leaving a `with` block only detaches from it, but close removes it."""
        sandbox = cls.__new__(cls)
        sandbox._kept = Kept(name, None)
        return sandbox

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *exception: object) -> None:
        self._kept.leave()

    @property
    def id(self) -> str:
        """The id in `cleat list`. That is the sandbox's name, if it has one."""
        return self._kept.id

    def run(
        self,
        args: Sequence[Text],
        *,
        input: bytes | None = None,
        stdin: Stream = DEVNULL,
        stdout: Stream = PIPE,
        stderr: Stream = PIPE,
        **options: object,
    ) -> Result:
        """As cleat.run, in this sandbox. An option that would widen the sandbox is refused."""
        return run_to_end(self._kept.start(args, choices_for_run(input, stdin, stdout, stderr), options), input)

    def spawn(
        self,
        args: Sequence[Text],
        *,
        stdin: Stream = PIPE,
        stdout: Stream = PIPE,
        stderr: Stream = PIPE,
        **options: object,
    ) -> Process:
        """As cleat.spawn, in this sandbox. The command need not be closed, as it ends with the sandbox."""
        return Process(self._kept.spawn(args, Choices(stdin, stdout, stderr), options))

    def copy_in(self, host_path: Text, sandbox_path: Text) -> None:
        """Copies one regular file in, and makes missing folders. It follows no link that the sandbox could make."""
        self._kept.copy_in(host_path, sandbox_path)

    def copy_out(self, sandbox_path: Text, host_path: Text, limit: int = COPY_LIMIT) -> None:
        """Copies one regular file of at most limit bytes out. It follows no link that the sandbox could make."""
        self._kept.copy_out(sandbox_path, host_path, limit)

    def close(self) -> None:
        """Kills all that runs in the sandbox, and removes it. A forked child only detaches from its parent's."""
        self._kept.close()

    def detach(self) -> None:
        """Leaves a sandbox that has a name running, and ends the use of this object. One without a name is closed."""
        self._kept.detach()
