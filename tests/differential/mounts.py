"""Facts about mounts: what a process can reach, and where later mounts arrive."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import kernel
import machine
from case import Facts, Json

LATER = "later:"


@dataclass(frozen=True)
class Mount:
    id: int
    parent: int
    root: str
    point: str
    flags: str
    groups: dict[str, str]  # from "shared", "master" or "unbindable" to the peer group
    kind: str
    source: str
    options: str


def table(pid: int) -> list[Mount]:
    rows = []
    for line in Path(f"/proc/{pid}/mountinfo").read_text().splitlines():
        left, right = (half.split(" ") for half in line.split(" - "))
        groups = dict(word.partition(":")[::2] for word in left[6:])
        rows.append(Mount(int(left[0]), int(left[1]), left[3], left[4], left[5], groups, *right[:3]))
    return rows


def _is_below(path: str, folder: str) -> bool:
    return folder == "/" or path == folder or path.startswith(folder + "/")


def visible(rows: list[Mount]) -> list[Mount]:
    """Those that a path leads to. How many lie covered beneath them has no effect."""
    ids = {row.id for row in rows}
    found = []
    pending = [row for row in rows if row.parent not in ids or row.parent == row.id]
    while pending:
        row = pending.pop()
        children = [child for child in rows if child.parent == row.id and child is not row]
        if all(child.point != row.point for child in children):
            found.append(row)
        pending += [
            child
            for child in children
            if not any(other.point != child.point and _is_below(child.point, other.point) for other in children)
        ]
    return found


def _propagation(row: Mount, host: list[Mount]) -> str:
    """Peer groups are numbered anew in each trial, so each is named by its first member on the host."""
    words = [kind for kind in ("shared", "master", "unbindable") if kind in row.groups]
    # On a private host, a shared root makes groups that exist only in the container. Nothing arrives from those.
    is_private = not any(other.groups for other in host if other.point == "/")
    if is_private and "master" in words and all(other.groups.get("shared") != row.groups["master"] for other in host):
        words.remove("master")
    peers = [other.point for other in host if other.groups.get("shared", "none") == row.groups.get("shared")]
    if peers:
        words[0] = f"shared({peers[0]})"
    return " ".join(words) or "private"


def of_container(pid: int) -> Facts:
    host = table(1)
    facts = {}
    for row in visible(table(pid)):
        label = "" if row.kind.startswith("cgroup") else row.source  # the options say which hierarchy it is
        facts[f"mount {row.point} source"] = f"{row.kind} {label} {row.root}"
        facts[f"mount {row.point} flags"] = row.flags
        facts[f"mount {row.point} options"] = row.options.partition(",")[2]  # "flags" has ro or rw
        facts[f"mount {row.point} propagation"] = _propagation(row, host)
    return facts


def of_host(when: str) -> Facts:
    host = table(1)
    facts: Facts = {}
    for row in host:
        key = f"host mount {row.point} {when}"
        facts[key] = f"{facts.get(key, '')}[{row.kind} {row.root} {row.flags} {_propagation(row, host)}]"
    return facts


def _mount_later(side: str, folders: list[str], name: str) -> None:
    for folder in folders:
        for place in (f"{folder.rstrip('/')}/{name}", f"{folder.rstrip('/')}/sub/{name}"):
            with suppress(FileNotFoundError, NotADirectoryError):
                kernel.mount(f"{LATER}{side}:{place}", place, "tmpfs")


def try_propagation(pid: int, config: Json) -> Facts:
    """Mounts in every volume from both sides, and says where each of those mounts can then be seen."""
    volumes = [path for path in machine.VOLUMES if path != "/mnt/slave"]
    _mount_later("host", [*volumes, "/mnt/master", machine.ROOTFS], "down")

    if (child := os.fork()) == 0:
        status = 1
        try:
            root = os.open(f"/proc/{pid}/root", os.O_RDONLY)
            kernel.setns(os.open(f"/proc/{pid}/ns/mnt", os.O_RDONLY))
            os.fchdir(root)
            os.chroot(".")
            binds = [mount for mount in config.get("mounts", []) if "destination" in mount]
            inside = [mount["destination"] + ("/srv/flat" if mount.get("source") == "/" else "") for mount in binds]
            _mount_later("container", ["/", *dict.fromkeys(inside)], "up")
            status = 0
        finally:
            os._exit(status)
    facts = {"mounting inside": str(os.waitpid(child, 0)[1])}

    for side, rows in (("host", table(1)), ("container", visible(table(pid)))):
        for row in rows:
            if row.source.startswith(LATER):
                facts[f"arrival in {side} at {row.point}"] = row.source.removeprefix(LATER)
    return facts
