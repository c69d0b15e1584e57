"""A started command, in the steps that never wait for it. Both kinds of Process are built on these."""

from __future__ import annotations

import copy
import ctypes
import io
import os
import warnings
import weakref
from collections.abc import Mapping, Sequence
from subprocess import PIPE, STDOUT

from ._errors import Error, warn_caller
from ._library import CLEAT_NEW_SANDBOX, Pointer, Text, c_number, call, from_c, library
from ._request import command_words, encode_request
from ._result import Result, make_result
from ._streams import Choices, Streams

# How many seconds closing waits for a killed command, which may be unable to end while it is paused.
PATIENCE = 5.0


def _has_ended(pointer: Pointer) -> bool:
    return bool(library().wait(pointer, 0, None, None))


def _end_forgotten(pointer: Pointer, owner: int, args: list[str]) -> None:
    if owner == os.getpid() and not _has_ended(pointer):
        library().kill(pointer)
        warnings.warn(f"the command {args} was not closed, and has been killed", ResourceWarning, stacklevel=1)


class Command:
    def __init__(
        self,
        args: Sequence[Text],
        choices: Choices,
        options: Mapping[str, object],
        sandbox: Pointer = CLEAT_NEW_SANDBOX,
    ) -> None:
        self.args = command_words(args)
        self.captured_stdout = io.BytesIO()
        self.captured_stderr = io.BytesIO()
        self.streams = Streams()
        self._owner = os.getpid()
        self._ending: str | Error | None = None
        self._warnings: list[str] = []
        request = encode_request(options, self.args)
        if options.get("tty") and choices.stderr == PIPE:
            choices = choices._replace(stderr=STDOUT)
        try:
            pointer = call("spawn", sandbox, request, *self.streams.open(choices))
            self.streams.take_captured(pointer, choices)
        except BaseException:
            self.streams.close()
            raise
        finally:
            self.streams.close_far_ends()
        # Another thread may set this to None at any time, so each method reads it once.
        self.pointer: Pointer | None = pointer
        self._finalizer = weakref.finalize(self, _end_forgotten, pointer, self._owner, self.args)

    def is_inherited(self) -> bool:
        """True in a forked child of the process that started the command."""
        return self._owner != os.getpid()

    def has_ended(self) -> bool:
        pointer = self.pointer
        return pointer is None or self._ending is not None or _has_ended(pointer)

    def send_signal(self, number: int) -> None:
        if pointer := self.pointer:
            call("signal", pointer, c_number("the signal", number))

    def kill(self) -> None:
        if pointer := self.pointer:
            library().kill(pointer)

    def resize(self, rows: int, columns: int) -> None:
        if pointer := self.pointer:
            call("resize", pointer, c_number("rows", rows), c_number("columns", columns))

    def poll(self) -> Result | None:
        return self.result() if self.has_ended() else None

    def result(self) -> Result:
        """For a command that has ended. The first call issues its warnings."""
        self._read_ending()
        if isinstance(self._ending, Error):
            raise copy.copy(self._ending)
        assert self._ending is not None
        unissued, self._warnings = self._warnings, []
        if unissued:
            warn_caller(unissued)
        return make_result(self._ending, self.captured_stdout.getvalue(), self.captured_stderr.getvalue())

    def release(self) -> None:
        """Lets go of the library's object, unless the command has yet to end."""
        if self.has_ended():
            self._read_ending()
            self._finalizer.detach()
            self.pointer = None

    def _read_ending(self) -> None:
        pointer = self.pointer
        if pointer is None or self._ending is not None:
            return
        result = library().null_result()
        try:
            call("wait", pointer, 0, ctypes.byref(result))
        except Error as error:
            # A copy has no traceback, which would keep the pointer alive.
            self._ending = copy.copy(error)
        else:
            self._warnings = from_c(library().result_warnings(result)).splitlines()
            self._ending = from_c(library().result_report(result))
