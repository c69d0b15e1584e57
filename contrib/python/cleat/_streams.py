"""A command's three streams.

A PIPE is made here and not by libcleat, so that a forked child can close its copy of the writing end. Otherwise the
reader would not see the end of the data until that child had exited. The pipes that run captures are libcleat's,
which gives them its default limit. So whatever captures has to stop at the command's end, and not at the data's.
"""

from __future__ import annotations

import io
import os
import threading
import weakref
from itertools import chain, starmap
from subprocess import DEVNULL, PIPE, STDOUT
from typing import NamedTuple, Protocol, Union

from ._library import CLEAT_CAPTURE, CLEAT_NULL, CLEAT_STDOUT, Pointer, c_number, library


class File(Protocol):
    def fileno(self) -> int:
        """Returns the file's descriptor."""


Stream = Union[int, File, None]

READ_SIZE = 64 << 10


class Choices(NamedTuple):
    stdin: Stream
    stdout: Stream
    stderr: Stream
    captures: bool = False  # The output of each PIPE will be kept in memory.


_fork_lock = threading.RLock()
_ends: set[weakref.ref[_End]] = set()


# The caller need not close a pipe, so this class and the next do that without a ResourceWarning.
class _End(io.FileIO):
    """An end of a pipe that a forked child does not keep."""

    __del__ = io.FileIO.close

    def close(self) -> None:
        with _fork_lock:
            super().close()


class _Reader(io.BufferedReader):
    __del__ = io.BufferedReader.close


def _close_ends_in_child() -> None:
    _fork_lock.release()
    for reference in _ends.copy():
        if end := reference():
            end.close()


os.register_at_fork(before=_fork_lock.acquire, after_in_parent=_fork_lock.release, after_in_child=_close_ends_in_child)


def _make_pipe(read_type: type[io.FileIO]) -> tuple[io.FileIO, io.FileIO]:
    # The iterators make the pipe and its files with no Python code between, where Ctrl-C would leak the descriptors.
    descriptors = chain.from_iterable(starmap(os.pipe, [()]))
    types: tuple[type, type] = read_type, _End
    with _fork_lock:
        read_end, write_end = map(type.__call__, types, descriptors, "rw")
        _ends.update(weakref.ref(end, _ends.discard) for end in (read_end, write_end) if isinstance(end, _End))
    return read_end, write_end


def _take_reader(process: Pointer, stream: int) -> _Reader:
    # As in _make_pipe, no Python code runs while nothing owns the descriptor.
    return next(map(_Reader, map(io.FileIO, map(library().take_stream, [process], [stream]))))


def read_rest(pipe: io.BufferedReader) -> bytes:
    """Reads what a command that has ended has left in a pipe, even if a forked child holds the writing end."""
    os.set_blocking(pipe.fileno(), False)
    return pipe.read() or b""


class Streams:
    """The caller's ends of the pipes, and the descriptors to give to libcleat."""

    def __init__(self) -> None:
        self.stdin: io.FileIO | None = None
        self.stdout: io.BufferedReader | None = None
        self.stderr: io.BufferedReader | None = None
        self._far_ends: list[io.FileIO] = []

    def open(self, choices: Choices) -> tuple[int, int, int]:
        """Returns the three arguments for cleat_spawn."""
        stdin = choices.stdin
        if stdin == PIPE:
            stdin, self.stdin = _make_pipe(_End)
            self._far_ends.append(stdin)
        self.stdout, stdout = self._open_output("stdout", 1, choices.stdout, choices.captures)
        self.stderr, stderr = self._open_output("stderr", 2, choices.stderr, choices.captures)
        return _descriptor("stdin", 0, stdin), stdout, stderr

    def _open_output(self, name: str, number: int, stream: Stream, captures: bool) -> tuple[_Reader | None, int]:
        if stream != PIPE:
            return None, _descriptor(name, number, stream)
        if captures:
            return None, CLEAT_CAPTURE
        read_end, write_end = _make_pipe(io.FileIO)
        self._far_ends.append(write_end)
        return _Reader(read_end), write_end.fileno()

    def take_captured(self, process: Pointer, choices: Choices) -> None:
        if choices.captures and choices.stdout == PIPE:
            self.stdout = _take_reader(process, 1)
        if choices.captures and choices.stderr == PIPE:
            self.stderr = _take_reader(process, 2)

    def close_far_ends(self) -> None:
        for end in self._far_ends:
            end.close()

    def close(self) -> None:
        for end in self.stdin, self.stdout, self.stderr:
            if end:
                end.close()


def _descriptor(name: str, inherited: int, stream: Stream) -> int:
    if stream is None:
        return inherited
    if stream == DEVNULL:
        return CLEAT_NULL
    if stream == STDOUT and name == "stderr":
        return CLEAT_STDOUT
    if type(stream) is int:
        return c_number(name, stream)
    if isinstance(stream, int) or not hasattr(stream, "fileno"):
        raise TypeError(f"{name} must be PIPE, DEVNULL, a file, a descriptor or None, not {stream!r}")
    return c_number(name, stream.fileno())


def choices_for_run(input: bytes | None, stdin: Stream, stdout: Stream, stderr: Stream) -> Choices:
    """Refuses a wrong input before anything starts."""
    if input is not None:
        if stdin not in (DEVNULL, PIPE):
            raise ValueError("give either input or stdin, not both")
        input_bytes(input)
        stdin = PIPE
    return Choices(stdin, stdout, stderr, captures=True)


def input_bytes(input: bytes) -> memoryview:
    if isinstance(input, str):
        raise TypeError("input must be bytes, not str")
    return memoryview(input).cast("B")
