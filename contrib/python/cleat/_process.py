"""Commands for callers that block. They wait in Python and not in libcleat, so that Ctrl-C gets through."""

from __future__ import annotations

import io
import math
import os
import select
import threading
import time
from collections.abc import Callable, Sequence
from subprocess import DEVNULL, PIPE, TimeoutExpired

from ._command import PATIENCE, Command
from ._library import Text, library
from ._result import Result
from ._streams import READ_SIZE, Choices, Stream, choices_for_run, input_bytes, read_rest

# The system calls cannot wait for just any time, so a longer wait is made of several.
_LONGEST_WAIT = 86400.0


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def _seconds_until(deadline: float) -> float:
    return min(max(0.0, deadline - time.monotonic()), _LONGEST_WAIT)


def _await_ready(events: dict[int, int], deadline: float) -> set[int]:
    """Returns the descriptors that are ready, which are none only after the deadline."""
    poller = select.poll()
    for descriptor, event in events.items():
        poller.register(descriptor, event)
    while True:
        ready = poller.poll(_seconds_until(deadline) * 1000)
        if ready or not _seconds_until(deadline):
            return {descriptor for descriptor, _ in ready}


class Process:
    """A command that spawn has started. Any thread may call any method at any time.

    stdin, stdout and stderr are binary files, or None for a stream that is not a PIPE. stdin has no buffer.
    """

    def __init__(self, command: Command) -> None:
        self.args: list[str] = command.args
        self.stdin: io.FileIO | None = command.streams.stdin
        self.stdout: io.BufferedReader | None = command.streams.stdout
        self.stderr: io.BufferedReader | None = command.streams.stderr
        self._command = command
        self._unsent = memoryview(b"")
        self._pipes_lock = threading.RLock()

    def __enter__(self) -> Process:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def poll(self) -> Result | None:
        """Returns how the command has ended, or None if it still runs."""
        return self._command.poll()

    def wait(self, timeout: float | None = None) -> Result:
        """Waits for the end. A command with full pipes does not end, so read them, or use communicate.

        After timeout seconds it raises TimeoutExpired, and the command runs on. Ctrl-C kills the command.
        """
        if not self._kill_if_interrupted(self._await_end, _deadline(timeout)):
            raise TimeoutExpired(self.args, timeout or 0)
        return self._command.result()

    def communicate(self, input: bytes | None = None, timeout: float | None = None) -> tuple[bytes, bytes]:
        """Sends the input and closes stdin, waits as wait does, and returns what came from stdout and stderr.

        After TimeoutExpired, call it again without input: nothing is lost. Only an output_limit bounds the output.
        """
        result = self._communicate(input, timeout)
        return result.stdout, result.stderr

    def send_signal(self, number: int) -> None:
        """Sends any signal but SIGSTOP and SIGRTMAX to the command's first process."""
        self._command.send_signal(number)

    def kill(self) -> None:
        """Kills the command's whole tree, with what it has left in the background. It does not wait."""
        self._command.kill()

    def resize(self, rows: int, columns: int) -> None:
        """Sets the size of the terminal of a command with tty=True."""
        self._command.resize(rows, columns)

    def close(self) -> None:
        """Kills the command if it has not ended, waits for that, and closes its pipes. wait still works afterwards.

        It gives up after 5 seconds if the sandbox is paused. In a forked child it does nothing.
        """
        if self._command.is_inherited():
            return
        # The kill comes first, so that the command cannot take the closing of its input for the input's real end.
        if not self._command.has_ended():
            self.kill()
            if not self._await_end(_deadline(PATIENCE)):
                return
        with self._pipes_lock:
            self._command.streams.close()
        self._command.release()

    def _communicate(self, input: bytes | None, timeout: float | None) -> Result:
        if self._command.is_inherited():
            raise RuntimeError("only the process that started a command can communicate with it")
        deadline = _deadline(timeout)
        if not self._kill_if_interrupted(self._lock_pipes, deadline):
            raise TimeoutExpired(self.args, timeout or 0)
        try:
            self._accept_input(input)
            has_ended = self._kill_if_interrupted(self._exchange, deadline)
        finally:
            self._pipes_lock.release()
        if not has_ended:
            raise TimeoutExpired(self.args, timeout or 0)
        return self._command.result()

    def _kill_if_interrupted(self, wait: Callable[[float], bool], deadline: float) -> bool:
        try:
            return wait(deadline)
        except BaseException:
            self.kill()
            raise

    def _lock_pipes(self, deadline: float) -> bool:
        while not self._pipes_lock.acquire(timeout=_seconds_until(deadline)):
            if not _seconds_until(deadline):
                return False
        return True

    def _await_end(self, deadline: float) -> bool:
        # This reference keeps the descriptor open, even if another thread closes the process.
        pointer = self._command.pointer
        return pointer is None or bool(_await_ready({library().process_fd(pointer): select.POLLIN}, deadline))

    def _accept_input(self, input: bytes | None) -> None:
        if input is None or not (data := input_bytes(input)):
            return
        if not self.stdin or self.stdin.closed or self._unsent:
            raise ValueError("input needs a stdin that is an open PIPE, and can be given only once")
        os.set_blocking(self.stdin.fileno(), False)
        self._unsent = data

    def _exchange(self, deadline: float) -> bool:
        """Moves data until the command has ended. Returns False if the deadline comes first."""
        outputs = (self.stdout, self._command.captured_stdout), (self.stderr, self._command.captured_stderr)
        self._feed()
        # This reference keeps the descriptor open, as in _await_end.
        while pointer := self._command.pointer:
            ending = library().process_fd(pointer)
            ready = _await_ready({ending: select.POLLIN, **self._open_pipes()}, deadline)
            for pipe, captured in outputs:
                self._collect(pipe, captured, ready)
            if ending in ready:
                break
            self._feed()
            if not _seconds_until(deadline):
                return False
        for pipe, captured in outputs:
            if pipe and not pipe.closed:
                captured.write(read_rest(pipe))
        self._unsent = memoryview(b"")
        self._command.streams.close()
        return True

    def _open_pipes(self) -> dict[int, int]:
        pipes = (self.stdin, select.POLLOUT), (self.stdout, select.POLLIN), (self.stderr, select.POLLIN)
        return {pipe.fileno(): event for pipe, event in pipes if pipe and not pipe.closed}

    def _feed(self) -> None:
        if not self.stdin or self.stdin.closed:
            return
        try:
            if self._unsent:
                self._unsent = self._unsent[self.stdin.write(self._unsent) or 0 :]
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self.stdin.close()

    def _collect(self, pipe: io.BufferedReader | None, captured: io.BytesIO, ready: set[int]) -> None:
        if not pipe or pipe.closed or pipe.fileno() not in ready:
            return
        data = pipe.read1(READ_SIZE)
        if data:
            captured.write(data)
        else:
            pipe.close()


def run_to_end(command: Command, input: bytes | None) -> Result:
    with Process(command) as process:
        return process._communicate(input, None)


def run(
    args: Sequence[Text],
    *,
    input: bytes | None = None,
    stdin: Stream = DEVNULL,
    stdout: Stream = PIPE,
    stderr: Stream = PIPE,
    **options: object,
) -> Result:
    """Runs a command to its end in a sandbox of its own, and captures its output. Ctrl-C kills it.

    Unless the options set an output limit, a command that writes more than 64M ends with the outcome "output-limit".
    """
    return run_to_end(Command(args, choices_for_run(input, stdin, stdout, stderr), options), input)


def spawn(
    args: Sequence[Text], *, stdin: Stream = PIPE, stdout: Stream = PIPE, stderr: Stream = PIPE, **options: object
) -> Process:
    """Starts a command in a sandbox of its own, and returns once its program runs.

    A stream is PIPE, DEVNULL, a file, a descriptor, or None for the caller's own; stderr may also be STDOUT.
    With tty=True, stdin is the terminal's keyboard and stdout is its screen.
    """
    return Process(Command(args, Choices(stdin, stdout, stderr), options))
