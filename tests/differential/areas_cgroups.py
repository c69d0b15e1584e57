"""The areas that set limits, at create and by update."""

from collections.abc import Sequence
from typing import Any

from areas_files import device_rules
from case import Json
from draft import Draft

MIB = 1 << 20


def _resources(draft: Draft) -> Json:
    memory: dict[str, Sequence[Any]] = {
        "limit": [-1, 0, 64 * MIB, 100 * MIB + 1],
        "reservation": [-1, 0, 32 * MIB],
        "swappiness": [0, 60],
        "disableOOMKiller": [False, True],
        "kernel": [0, 64 * MIB],
        "kernelTCP": [0, 8 * MIB],
        "useHierarchy": [True],
        "checkBeforeUpdate": [True],
    }
    cpu: dict[str, Sequence[Any]] = {
        "shares": [0, 2, 102, 1024, 4000, 262144],
        "quota": [-1, 0, 50000, 250000],
        "period": [0, 100000, 50000],
        "burst": [0, 1000],
        "idle": [0, 1],
        "cpus": ["0", ""],
        "mems": ["0"],
    }
    sections: dict[str, Sequence[Any]] = {
        "memory": [draft.fields(memory, 3, 1)],
        "cpu": [draft.fields(cpu, 4, 1)],
        "pids": [{"limit": limit} for limit in (-1, 0, 50, 4096)],
        # Few kernels have a weight for block devices on v1.
        "blockIO": [{"weight": draft.pick([10, 500]) if draft.chance(0.6 if draft.cgroup_v2 else 0.05) else 0}],
    }
    if draft.cgroup_v2:
        files = {"memory.high": ["99999744", "max"], "memory.oom.group": ["1"], "pids.max": ["77"]}
        sections["unified"] = [draft.fields({**files, "cpu.weight": ["7"], "cpu.max": ["20000 50000"]}, 2, 1)]
        sections["hugepageLimits"] = [[{"pageSize": "2MB", "limit": limit}] for limit in (0, 4 * MIB)]
    resources = draft.fields(sections, 3, 1)
    if resources.get("memory", {}).get("limit") and draft.chance(0.6):
        limit = resources["memory"]["limit"]
        resources["memory"]["swap"] = draft.pick([-1, 0, limit, limit + 64 * MIB] if limit > 0 else [-1, 0])
    return resources


def cgroups(draft: Draft) -> None:
    if draft.case.get("caller"):
        return
    draft.resources().update(_resources(draft))
    if draft.chance(0.3):
        draft.linux["cgroupsPath"] = draft.pick(["/box", "/a/b/c/box", "a/box", "box", "//a/./box/", "/a/../box", ""])
    if draft.chance(0.3):
        draft.namespace("cgroup", draft.pick(["new", "host"]))


def update(draft: Draft) -> None:
    if draft.case.get("caller"):
        return
    if draft.chance(0.6):
        draft.resources().update(_resources(draft))
    draft.case["update"] = _resources(draft)
    if draft.chance(0.15):
        draft.case["update"]["devices"] = draft.resources().get("devices", []) + device_rules(draft)
    if draft.chance(0.3):
        draft.case.setdefault("exec", {})  # which tries the devices again
