"""Finds the differences between the two runtimes on a case, and the smallest case that still shows one."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import known
import machine
import trial
from case import Facts, Json
from difference import ONLY_CRUN, Difference, Scene

FIRST_STEPS = ("create", "run", "start")

# Without these the reduced case would be no container, or not this suite's.
KEPT = {
    "config",
    "ociVersion",
    "root",
    "path",
    "process",
    "args",
    "cwd",
    "linux",
    "namespaces",
    "type",
    "destination",
    "major",
    "minor",
    "allow",
}


@dataclass
class Verdict:
    refusal: str = ""  # the peer's message, if it did not start the container
    unlisted: list[Difference] = field(default_factory=list)
    listed: set[str] = field(default_factory=set)


def _failed(value: str | None) -> bool:
    return value is not None and value.startswith(trial.FAILED)


def _refusal(facts: Facts) -> str:
    return next((facts[step] for step in FIRST_STEPS if _failed(facts.get(step))), "")


def _has_failing_hook(case: Json) -> bool:
    lists = [hooks for kind, hooks in case["config"].get("hooks", {}).items() if kind != "poststop"]
    return any(hook["args"][-1] != "0" for hooks in lists for hook in hooks)


def _differences(ours: Facts, theirs: Facts) -> Iterator[Difference]:
    for step in FIRST_STEPS:
        if _failed(ours.get(step)):
            yield Difference(step, ours[step], theirs.get(step))
            return
    for key in sorted(ours.keys() | theirs.keys()):
        # What the peer refuses, cleat may refuse in its own words, or do. If only one did it, that says it all.
        step, colon, _ = key.partition(": ")
        if _failed(theirs.get(key)) or (colon and (_failed(ours.get(step)) or _failed(theirs.get(step)))):
            continue
        if step == "exec" and (_failed(ours.get("update")) or _failed(theirs.get("update"))):
            continue
        if key.endswith(" status") and _failed(ours.get(key[:-7])) != _failed(theirs.get(key[:-7])):
            continue
        if ours.get(key) != theirs.get(key):
            yield Difference(key, ours.get(key), theirs.get(key))


def judge(case: Json, programs: machine.Programs) -> Verdict:
    theirs = trial.run(case, programs.peer, programs)
    ours = trial.run(case, programs.cleat, programs)
    verdict = Verdict(_refusal(theirs))
    if "trial" in ours or "trial" in theirs:
        found = [Difference("trial", ours.get("trial"), theirs.get("trial"))]
    elif verdict.refusal:
        # Whether cleat starts it or not, nothing may be left.
        clean = {"left cgroups": "", "left state": "False"}
        found = [Difference(key, ours[key], value) for key, value in clean.items() if ours[key] != value]
        if _has_failing_hook(case) and not _refusal(ours):
            found.append(Difference("create", "ok", verdict.refusal))
        if programs.second_peer and _refusal(ours):
            third = trial.run(case, programs.second_peer, programs)
            if "trial" not in third and not _refusal(third):
                found.append(Difference("create", _refusal(ours), ONLY_CRUN))
    else:
        found = list(_differences(ours, theirs))
    for difference in found:
        if row := known.explain(Scene(difference, case, ours, theirs)):
            verdict.listed.add(row)
        else:
            verdict.unlisted.append(difference)
    return verdict


def _smaller(node: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    """The path of each part that could be taken out. Later items come first, so that indexes stay valid."""
    if not isinstance(node, dict | list):
        return
    for key in node if isinstance(node, dict) else reversed(range(len(node))):
        if key not in KEPT:
            yield (*path, key)
        if key != "args":
            yield from _smaller(node[key], (*path, key))


def _without(case: Json, path: tuple[Any, ...]) -> Json:
    smaller = copy.deepcopy(case)
    node: Any = smaller
    for key in path[:-1]:
        node = node[key]
    del node[path[-1]]
    return smaller


def reduce(case: Json, differences: list[Difference], programs: machine.Programs) -> Json:
    """Takes out one part after another, as long as the first difference remains and no new one appears."""
    keys = {difference.key for difference in differences}
    removed: list[tuple[Any, ...]] = []
    for path in list(_smaller(case)):
        if any(path[: len(gone)] == gone for gone in removed):
            continue
        smaller = _without(case, path)
        found = judge(smaller, programs).unlisted
        if any(map(differences[0].is_like, found)) and all(difference.key in keys for difference in found):
            case = smaller
            removed.append(path)
    return case
