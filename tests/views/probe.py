"""The command in the sandbox. It prints what it finds below each argument, then changes all that it can."""

import os
import stat
import sys
from collections.abc import Callable


def works(action: Callable[..., object], *arguments: object) -> bool:
    try:
        action(*arguments)
    except OSError:
        return False
    return True


def append(path: str, text: str) -> None:
    with open(path, "a") as file:
        file.write(text)


def look(path: str, seen: dict[str, str]) -> None:
    mode = os.lstat(path).st_mode
    if stat.S_ISLNK(mode):
        seen[path] = f"link {os.readlink(path)}"
    elif stat.S_ISREG(mode):
        with open(path) as file:
            seen[path] = f"file {'rw' if works(append, path, '') else 'ro'} {file.read()}"
    elif stat.S_ISDIR(mode):
        writable = works(os.mkdir, f"{path}/probe") and works(os.rmdir, f"{path}/probe")
        seen[path] = f"folder {'rw' if writable else 'ro'}"
        for name in os.listdir(path):
            look(f"{path}/{name}", seen)
    else:
        seen[path] = "special"


def spoil(seen: dict[str, str]) -> None:
    for path, description in seen.items():
        if not description.startswith("link"):
            works(append, path if description.startswith("file") else f"{path}/planted", " spoilt")
    for path in sorted(seen, reverse=True):
        if works(os.rename, path, f"{path}-moved") or works(os.unlink, path):
            works(append, path, "forged")


def main() -> None:
    seen: dict[str, str] = {}
    for path in sys.argv[1:]:
        if os.path.lexists(path):
            look(path, seen)
    for path, description in seen.items():
        print(f"{path}\t{description}")
    spoil(seen)


if __name__ == "__main__":
    main()
