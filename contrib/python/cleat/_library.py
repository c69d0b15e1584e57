"""The functions of libcleat.so.1, and who frees their objects.

Each object is freed when the last reference to its Pointer goes. A call holds a reference to its arguments, so no
thread can free what another is using, and that takes no lock which a fork or a signal could leave held.
"""

from __future__ import annotations

import ctypes
import operator
import os
from ctypes import c_char_p, c_int, c_uint64, c_void_p
from functools import cache, partial
from types import MethodType, SimpleNamespace
from typing import Any, Union

from ._errors import Error

Pointer = c_void_p
Text = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]

# These have the values of cleat.h.
CLEAT_NEW_SANDBOX = Pointer(1)
CLEAT_CAPTURE = -3
CLEAT_NULL = -4
CLEAT_STDOUT = -5


def _owning_pointer(library: ctypes.CDLL, kind: str) -> type[Pointer]:
    """Makes the type of a pointer that frees its object. ctypes returns it before Ctrl-C can come between."""
    free = library[f"cleat_{kind}_free"]
    free.restype, free.argtypes = None, [c_void_p]
    # Python discards a KeyboardInterrupt that is raised in __del__, so this one runs no Python code.
    return type(kind, (c_void_p,), {"__del__": property(partial(MethodType, free))})


def _declare(library: ctypes.CDLL) -> SimpleNamespace:
    sandbox, process, result, error = (
        _owning_pointer(library, kind) for kind in ("sandbox", "process", "result", "error")
    )
    out = ctypes.POINTER(error)
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "version": (c_char_p, []),
        "validate": (c_int, [c_char_p, out]),
        "check": (c_int, [c_char_p, out]),
        "open": (sandbox, [c_char_p, c_char_p, out]),
        "attach": (sandbox, [c_char_p, out]),
        "sandbox_id": (c_char_p, [sandbox]),
        "sandbox_warnings": (c_char_p, [sandbox]),
        "close": (None, [sandbox]),
        "copy_in": (c_int, [sandbox, c_char_p, c_char_p, out]),
        "copy_out": (c_int, [sandbox, c_char_p, c_char_p, c_uint64, out]),
        "spawn": (process, [c_void_p, c_char_p, c_int, c_int, c_int, out]),
        "take_stream": (c_int, [process, c_int]),
        "wait": (c_int, [process, c_int, ctypes.POINTER(result), out]),
        "process_fd": (c_int, [process]),
        "signal": (c_int, [process, c_int, out]),
        "kill": (None, [process]),
        "resize": (c_int, [process, c_int, c_int, out]),
        "result_report": (c_char_p, [result]),
        "result_warnings": (c_char_p, [result]),
        "error_code": (c_char_p, [error]),
        "error_kind": (c_char_p, [error]),
        "error_operation": (c_char_p, [error]),
        "error_errno": (c_int, [error]),
        "error_field": (c_char_p, [error]),
        "error_message": (c_char_p, [error]),
        "error_remedy": (c_char_p, [error]),
    }
    functions = {name: library[f"cleat_{name}"] for name in signatures}
    for name, function in functions.items():
        function.restype, function.argtypes = signatures[name]
    return SimpleNamespace(null_error=error, null_result=result, **functions)


@cache
def library() -> SimpleNamespace:
    """Gives the functions, without their prefix. It loads them at the first use, so that importing never fails."""
    try:
        return _declare(ctypes.CDLL("libcleat.so.1"))
    except OSError as error:
        remedy = "install libcleat and run ldconfig, or add its folder to LD_LIBRARY_PATH"
        raise Error(f"cannot load libcleat: {error}", "library-unavailable", "host", "load", remedy=remedy) from None


def call(name: str, *arguments: object) -> Any:
    """Calls a function that can fail, and raises its error."""
    functions = library()
    error = functions.null_error()
    value = getattr(functions, name)(*arguments, ctypes.byref(error))
    if not error:
        return value
    raise Error(
        message=from_c(functions.error_message(error)),
        code=from_c(functions.error_code(error)),
        kind=from_c(functions.error_kind(error)),
        operation=from_c(functions.error_operation(error)),
        errno=functions.error_errno(error) or None,
        field=from_c(functions.error_field(error)) or None,
        remedy=from_c(functions.error_remedy(error)) or None,
    )


def from_c(text: bytes) -> str:
    return text.decode(errors="replace")


def c_text(text: Text) -> bytes:
    """Refuses what C would silently cut short."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a null character")
    return encoded


def c_number(name: str, number: int, bits: int = 31) -> int:
    """Refuses what ctypes would silently wrap around."""
    if not hasattr(number, "__index__"):
        raise TypeError(f"{name} must be an integer, not {number!r}")
    if not 0 <= operator.index(number) < 1 << bits:
        raise ValueError(f"{name} is out of range: {number}")
    return operator.index(number)
