"""One fact on which the two runtimes disagree, and what a rule may look at to explain it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from case import Facts, Json

ONLY_CRUN = "refused too, but crun starts it"


@dataclass(frozen=True)
class Difference:
    key: str
    ours: str | None  # None if the fact was not seen at all
    theirs: str | None

    def is_like(self, other: "Difference") -> bool:
        """The same but for numbers, such as the index of a mount in a message."""
        return re.sub(r"\d+", "", repr(self)) == re.sub(r"\d+", "", repr(other))


@dataclass(frozen=True)
class Scene:
    difference: Difference
    case: Json
    all_ours: Facts
    all_theirs: Facts

    def matches(self, key: str, ours: str = ".*", theirs: str = ".*") -> bool:
        """The patterns must match whole. A fact that was not seen reads as "absent"."""
        seen = (self.difference.key, self.difference.ours, self.difference.theirs)
        texts = ("absent" if text is None else text for text in seen)
        return all(re.fullmatch(pattern, text) for pattern, text in zip((key, ours, theirs), texts, strict=True))

    def get(self, path: str, default: Any = None) -> Any:
        """A part of the case, such as "config.linux.resources"."""
        node = self.case
        for key in path.split("."):
            if key not in node:
                return default
            node = node[key]
        return node


Rule = Callable[[Scene], bool]
Rules = dict[str, Rule]
