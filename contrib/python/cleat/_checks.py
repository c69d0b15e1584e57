"""Questions about the library, the host and a set of options."""

from ._library import call, from_c, library
from ._request import encode_request


def version() -> str:
    """Returns the release of libcleat, such as "0.1.0"."""
    return from_c(library().version())


def validate(**options: object) -> None:
    """Raises Error if the options, or the paths that they name, are wrong. It creates and runs nothing."""
    call("validate", encode_request(options))


def check(**options: object) -> None:
    """Raises Error unless a sandbox with these options really starts on this host."""
    call("check", encode_request(options))
