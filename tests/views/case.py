"""A random tree of files, links and a bind mount, and random options that name its paths."""

import posixpath
import random
from dataclasses import dataclass, field

TOP = "/var/tmp/views/top"


@dataclass(frozen=True)
class Option:
    kind: str  # ro, rw or deny
    path: str
    destination: str | None = None
    skips_absent: bool = False
    is_flag: bool = True  # otherwise it is in the policy file

    def value(self) -> str:
        return f"{self.path}:{self.destination}" if self.destination else self.path


@dataclass
class Case:
    folders: list[str] = field(default_factory=lambda: [TOP])
    files: dict[str, str] = field(default_factory=dict)  # their text; files with one text are hard links
    links: dict[str, str] = field(default_factory=dict)
    mounts: dict[str, str] = field(default_factory=dict)  # from the mount point to the folder that it shows
    options: list[Option] = field(default_factory=list)

    def real(self, path: str) -> str:
        """The same file's path outside the bind mount."""
        for point, source in self.mounts.items():
            if within(path, point):
                return source + path[len(point) :]
        return path

    def names(self, folder: str) -> list[str]:
        paths = [*self.folders, *self.files, *self.links, *self.mounts]
        return [posixpath.basename(path) for path in paths if posixpath.dirname(path) == self.real(folder)]

    def walk(self, path: str) -> list[str]:
        return [path, *(below for name in self.names(path) for below in self.walk(f"{path}/{name}"))]


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def add_tree(case: Case, dice: random.Random) -> None:
    for number in range(dice.randint(2, 6)):
        case.folders.append(f"{dice.choice(case.folders)}/d{number}")
    for number in range(dice.randint(2, 6)):
        case.files[f"{dice.choice(case.folders)}/f{number}"] = f"text {number}"
    for number in range(dice.choice([0, 0, 1, 3])):
        case.files[f"{dice.choice(case.folders)}/h{number}"] = dice.choice(list(case.files.values()))
    for number in range(dice.randint(0, 3)):
        folder = dice.choice(case.folders)
        target = dice.choice([*case.walk(TOP), f"{TOP}/absent"])
        case.links[f"{folder}/l{number}"] = dice.choice([target, posixpath.relpath(target, folder)])
    if dice.random() < 0.3:
        source = dice.choice(case.folders[1:])
        holder = dice.choice([folder for folder in case.folders if not within(folder, source)])
        case.mounts[f"{holder}/m"] = source


def pick_path(case: Case, dice: random.Random) -> str:
    path = dice.choice([TOP, TOP, *case.folders, *case.walk(TOP)])
    if case.real(path) in case.links and dice.random() < 0.5:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), case.links[case.real(path)]))
        path = posixpath.join(path, dice.choice(case.names(target) or ["absent"]))
    return f"{path}/absent" if dice.random() < 0.03 else path


def add_option(case: Case, dice: random.Random, kind: str) -> None:
    path = TOP if not case.options and dice.random() < 0.6 else pick_path(case, dice)
    moved = [option for option in case.options if option.destination and within(path, option.path)]
    inner = [f"{share.destination}{path[len(share.path) :]}" for share in moved]
    destination = None
    if kind == "deny":
        path = dice.choice([path, *inner])
    elif dice.random() < 0.4:
        destination = dice.choice([f"/s{dice.randint(0, 3)}"] * 3 + inner * 2 + [pick_path(case, dice)])
    case.options.append(Option(kind, path, destination, dice.random() < 0.2, dice.random() < 0.75))


def generate(dice: random.Random) -> Case:
    case = Case()
    add_tree(case, dice)
    add_option(case, dice, dice.choice(["rw", "rw", "ro"]))
    for _ in range(dice.randint(1, 4)):
        add_option(case, dice, dice.choice(["rw", "ro", "deny"]))
    return case
