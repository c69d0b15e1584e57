"""Turns a command and keywords into a request. Which options exist, and what they may be, is left to cleat."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from ._library import Text

_TEXT = (str, bytes, os.PathLike)
_SHARES = {"ro", "rw", "ro_try", "rw_try"}
_LISTS = _SHARES | {"deny", "deny_try", "device", "env", "allow", "publish", "pass_fd", "permit", "expect"}

# Those who know subprocess try these. cleat would only say that it has no such key.
_NOT_FROM_SUBPROCESS = {
    "capture_output": "run captures the output by default",
    "check": "read the result's outcome and exit_code",
    "encoding": "the output is bytes, so decode it",
    "shell": 'run ["sh", "-c", SCRIPT]',
    "text": "the output is bytes, so decode it",
}


def command_words(args: Sequence[Text]) -> list[str]:
    if isinstance(args, _TEXT) or not isinstance(args, Iterable):
        raise TypeError(f'the command must be a list, such as ["ls", "-l"] or ["sh", "-c", SCRIPT], not {args!r}')
    return [os.fsdecode(word) for word in args]


def _variable(value: object) -> object:
    """A variable holds text, so a number becomes that. True stays, as it passes on the caller's variable."""
    return str(value) if type(value) in (int, float) else _convert("env", value)


def _convert(keyword: str, value: object) -> object:
    if isinstance(value, os.PathLike) and keyword in _SHARES and ":" in os.fsdecode(value):
        raise ValueError(f"{keyword}: {value!r} has a colon, so it would be taken for SRC:DEST")
    if isinstance(value, _TEXT):
        return os.fsdecode(value)
    if isinstance(value, (int, float)):
        return value
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Mapping):
        return {
            os.fsdecode(name): _variable(item) if keyword == "env" else _convert(keyword, item)
            for name, item in value.items()
        }
    if isinstance(value, Iterable):
        return [_convert(keyword, item) for item in value]
    raise TypeError(f"{keyword}: an option cannot hold {value!r}")


def encode_request(options: Mapping[str, object], command: list[str] | None = None) -> bytes:
    if command is not None and "command" in options:
        raise TypeError("the command is the first argument, not a keyword")
    request: dict[str, object] = {} if command is None else {"command": command}
    for keyword, value in options.items():
        if keyword in _NOT_FROM_SUBPROCESS:
            raise TypeError(f"there is no keyword {keyword}: {_NOT_FROM_SUBPROCESS[keyword]}")
        if value is not None:
            key = re.sub("_([a-z])", lambda match: match[1].upper(), keyword)
            is_lone_item = keyword in _LISTS and isinstance(value, (*_TEXT, int))
            request[key] = _convert(keyword, [value] if is_lone_item else value)
    # Bytes that are not UTF-8 go as they are, so that cleat refuses them in its own words.
    return json.dumps(request, ensure_ascii=False, allow_nan=False).encode(errors="surrogateescape")
