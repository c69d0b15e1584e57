"""The package's exception and its warning."""

from __future__ import annotations

import inspect
import warnings


class Error(Exception):
    """cleat failed or refused. A command that fails is a Result instead.

    Act on code and field, which never change. field is a policy's key, such as "cpuTime".
    """

    __module__ = "cleat"

    def __init__(
        self,
        message: str,
        code: str,
        kind: str,
        operation: str,
        errno: int | None = None,
        field: str | None = None,
        remedy: str | None = None,
    ) -> None:
        # Copying and pickling make a new error from these arguments.
        super().__init__(message, code, kind, operation, errno, field, remedy)
        self.message = message
        self.code = code
        self.kind = kind
        self.operation = operation
        self.errno = errno
        self.field = field
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message}; {self.remedy}" if self.remedy else self.message


class SandboxWarning(UserWarning):
    """Something that `cleat sandbox` would have printed as a warning."""

    __module__ = "cleat"


def warn_caller(lines: list[str]) -> None:
    """Issues each line as a warning, at the nearest caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for line in lines:
        warnings.warn(line, SandboxWarning, stacklevel=level)
