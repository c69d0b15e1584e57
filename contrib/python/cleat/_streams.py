"""A command's three streams.

The pipes are made here and not by libcleat, so that a forked child knows of them all. If it kept a copy of a
writing end, the reader would not see the end of the data until that child had exited.
"""

from __future__ import annotations

import io
import os
import threading
import weakref
from itertools import chain, starmap
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Protocol, Union

from ._library import NULL_STREAM, SAME_AS_STDOUT, c_number


class File(Protocol):
    def fileno(self) -> int:
        """Returns the file's descriptor."""


Stream = Union[int, File, None]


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


def _output_pipe() -> tuple[_Reader, io.FileIO]:
    read_end, write_end = _make_pipe(io.FileIO)
    return _Reader(read_end), write_end


class Streams:
    """The caller's ends of the pipes, and the descriptors to give to libcleat."""

    def __init__(self) -> None:
        self.stdin: io.FileIO | None = None
        self.stdout: io.BufferedReader | None = None
        self.stderr: io.BufferedReader | None = None
        self._far_ends: list[io.FileIO] = []

    def open(self, stdin: Stream, stdout: Stream, stderr: Stream) -> list[int]:
        if stdin == PIPE:
            stdin, self.stdin = _make_pipe(_End)
            self._far_ends.append(stdin)
        if stdout == PIPE:
            self.stdout, stdout = _output_pipe()
            self._far_ends.append(stdout)
        if stderr == PIPE:
            self.stderr, stderr = _output_pipe()
            self._far_ends.append(stderr)
        return [_descriptor("stdin", 0, stdin), _descriptor("stdout", 1, stdout), _descriptor("stderr", 2, stderr)]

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
        return NULL_STREAM
    if stream == STDOUT and name == "stderr":
        return SAME_AS_STDOUT
    if type(stream) is int:
        return c_number(name, stream)
    if isinstance(stream, int) or not hasattr(stream, "fileno"):
        raise TypeError(f"{name} must be PIPE, DEVNULL, a file, a descriptor or None, not {stream!r}")
    return c_number(name, stream.fileno())


def choose_input(stdin: Stream, input: bytes | None) -> Stream:
    """Gives the standard input for run, and refuses a wrong input before anything starts."""
    if input is None:
        return stdin
    if stdin not in (DEVNULL, PIPE):
        raise ValueError("give either input or stdin, not both")
    input_bytes(input)
    return PIPE


def input_bytes(input: bytes) -> memoryview:
    if isinstance(input, str):
        raise TypeError("input must be bytes, not str")
    return memoryview(input).cast("B")
