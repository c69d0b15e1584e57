"""A kept sandbox of libcleat, and when it ends. Both kinds of Sandbox are built on this."""

from __future__ import annotations

import os
import warnings
import weakref
from collections.abc import Mapping, Sequence

from ._command import Command
from ._errors import Error, warn_caller
from ._library import Pointer, Text, c_number, c_text, call, from_c, library
from ._request import encode_request
from ._streams import Choices

COPY_LIMIT = 64 << 20


def _end_forgotten(pointer: Pointer, owner: int, identifier: str) -> None:
    if owner == os.getpid():
        library().close(pointer)
        warnings.warn(f"the sandbox {identifier} was not closed, and has been killed", ResourceWarning, stacklevel=1)


class Kept:
    def __init__(self, name: str | None, options: Mapping[str, object] | None) -> None:
        """Opens a sandbox, or attaches to one if options is None."""
        c_name = None if name is None else c_text(name)
        pointer = call("attach", c_name) if options is None else call("open", c_name, encode_request(options))
        # Another thread may set this to None at any time, so each method reads it once.
        self._pointer: Pointer | None = pointer
        self.id = from_c(library().sandbox_id(pointer))
        self._owner = os.getpid()
        self._is_attached = options is None
        self._spawned: set[Command] = set()
        self._finalizer = None if name else weakref.finalize(self, _end_forgotten, pointer, self._owner, self.id)
        try:
            warn_caller(from_c(library().sandbox_warnings(pointer)).splitlines())
        except BaseException:
            self.leave()
            raise

    def start(self, args: Sequence[Text], choices: Choices, options: Mapping[str, object]) -> Command:
        return Command(args, choices, options, self._open_pointer("spawn"))

    def spawn(self, args: Sequence[Text], choices: Choices, options: Mapping[str, object]) -> Command:
        """Starts a command and holds on to it, so that a server runs on even if the caller drops its Process."""
        self._spawned.difference_update([command for command in self._spawned.copy() if command.has_ended()])
        command = self.start(args, choices, options)
        self._spawned.add(command)
        return command

    def copy_in(self, host_path: Text, sandbox_path: Text) -> None:
        call("copy_in", self._open_pointer("copy_in"), c_text(host_path), c_text(sandbox_path))

    def copy_out(self, sandbox_path: Text, host_path: Text, limit: int) -> None:
        paths = c_text(sandbox_path), c_text(host_path)
        call("copy_out", self._open_pointer("copy_out"), *paths, c_number("limit", limit, bits=64))

    def close(self) -> None:
        pointer = self._pointer
        if pointer and self._owner == os.getpid():
            library().close(pointer)
        self._release()

    def detach(self) -> None:
        if self._finalizer:
            self.close()
        else:
            self._release()

    def leave(self) -> None:
        """Ends a `with` block, which removes only a sandbox that it has made."""
        if self._is_attached:
            self._release()
        else:
            self.close()

    def _release(self) -> None:
        if self._finalizer:
            self._finalizer.detach()
        self._pointer = None
        self._spawned.clear()

    def _open_pointer(self, operation: str) -> Pointer:
        pointer = self._pointer
        if pointer is None:
            raise Error(f"the sandbox {self.id} has been closed or detached", "sandbox-closed", "state", operation)
        return pointer
