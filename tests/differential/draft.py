"""A case under construction, with the seed's dice and the few moves that every area needs."""

import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from case import Json

T = TypeVar("T")

# What the engines sent, with their paths moved onto the trial's machine. Seccomp profiles, hooks and most of a
# privileged container's devices are left out, and hard limits are lowered to what any host allows.
ENGINES = {path.stem: path for path in sorted((Path(__file__).parent / "engines").glob("*.json"))}

KERNEL_NAMES = {"network": "net", "mount": "mnt"}


class Draft:
    def __init__(self, seed: int, cgroup_v2: bool) -> None:
        self.seed = seed
        self.dice = random.Random(seed)
        self.cgroup_v2 = cgroup_v2
        self.engine = self.pick(list(ENGINES))
        self.config: Json = json.loads(ENGINES[self.engine].read_text())
        self.process: Json = self.config["process"]
        self.linux: Json = self.config["linux"]
        self.host: Json = {}
        self.case: Json = {"engine": self.engine, "config": self.config, "host": self.host}

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def pick(self, choices: Sequence[T]) -> T:
        return self.dice.choice(choices)

    def some(self, choices: Sequence[T], most: int, least: int = 0) -> list[T]:
        return self.dice.sample(choices, self.dice.randint(least, min(most, len(choices))))

    def fields(self, choices: dict[str, Sequence[Any]], most: int, least: int = 0) -> Json:
        """Some of the keys, each with one of its values."""
        return {key: self.pick(choices[key]) for key in self.some(list(choices), most, least)}

    def mount(self, kind: str, source: str, destination: str, *options: str) -> Json:
        mount = {"destination": destination, "type": kind, "source": source, "options": list(options)}
        self.config["mounts"].append(mount)
        return mount

    def unmount(self, *folders: str) -> None:
        """Takes out the mounts on these folders and below them."""
        below = tuple(f"{folder}/" for folder in folders)
        self.config["mounts"] = [row for row in self.config["mounts"] if not f"{row['destination']}/".startswith(below)]

    def namespace(self, kind: str, how: str) -> None:
        """how is "new", "pod" or "host"."""
        rows = [row for row in self.linux["namespaces"] if row["type"] != kind]
        if how != "host":
            path = {"path": f"/run/pod/{KERNEL_NAMES.get(kind, kind)}"} if how == "pod" else {}
            rows.append({"type": kind, **path})
        self.linux["namespaces"] = rows

    def how(self, kind: str) -> str:
        row = next((row for row in self.linux["namespaces"] if row["type"] == kind), None)
        return "host" if row is None else "pod" if "path" in row else "new"

    def resources(self) -> Json:
        resources: Json = self.linux.setdefault("resources", {})
        return resources
