"""The differences that are meant. Each is a row of docs/compatibility.md, which gives its reason."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from case import Facts, Json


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


ROWS: dict[str, Callable[[Scene], bool]] = {}


def explain(scene: Scene) -> str | None:
    return next((row for row, applies in ROWS.items() if applies(scene)), None)
