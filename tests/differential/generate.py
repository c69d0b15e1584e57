"""From a seed to a case: an engine's real config, changed in up to three areas, on one of several hosts."""

import json
from collections.abc import Callable

import areas_cgroups
import areas_files
import areas_process
import machine
from case import Json
from draft import KERNEL_NAMES, Draft

# In the order in which they apply. The caller and the namespaces come first, as others depend on them.
AREAS: dict[str, Callable[[Draft], None]] = {
    "users": areas_process.users,
    "namespaces": areas_process.namespaces,
    "workloads": areas_files.workloads,
    "devices": areas_files.devices,
    "mounts": areas_files.mounts,
    "propagation": areas_files.propagation,
    "masks": areas_files.masks,
    "process": areas_process.process,
    "terminal": areas_process.terminal,
    "cgroups": areas_cgroups.cgroups,
    "exec": areas_process.exec_,
    "update": areas_cgroups.update,
    "hooks": areas_process.hooks,
    "endings": areas_process.endings,
}

# The namespace that a filesystem belongs to, and what engines bind in its place.
STAND_INS = {"sysfs": ("network", "/sys"), "mqueue": ("ipc", "/dev/mqueue"), "proc": ("pid", "/proc")}

HOST_NODES = [f"/dev/{name}" for name in machine.DEVICES]

PROPAGATION_PAIRS = len(areas_files.PROPAGATIONS) ** 2


def _choose_areas(draft: Draft) -> list[str]:
    if draft.seed < PROPAGATION_PAIRS:
        return ["propagation"]
    return draft.some(list(AREAS), 3, 1) + draft.some(["mounts", "users"], 1)


def _settle_user_namespace(draft: Draft) -> None:
    """A user namespace may neither uncover the host's mounts, nor mount what belongs to the host's namespaces."""
    owned = "pod" if draft.how("user") == "pod" else "new"
    for mount in draft.config["mounts"]:
        if mount.get("source") in machine.WITH_SUBMOUNT:
            mount["options"] = ["rbind" if word == "bind" else word for word in mount["options"]]
        kind, source = STAND_INS.get(mount.get("type"), ("", ""))
        if kind and draft.how(kind) not in ("new", owned):
            mount |= {"type": "bind", "source": source, "options": ["rbind", *mount["options"]]}
    # runc binds the host's node at the same path.
    draft.linux["devices"] = [row for row in draft.linux.get("devices", []) if row["path"] in HOST_NODES]
    if draft.case.get("caller") == "user":
        draft.process["user"].pop("additionalGids", None)


def _settle(draft: Draft) -> None:
    """Does what an engine does to keep a config whole, such as giving no host name to the host's namespace."""
    joined = [row["type"] for row in draft.linux["namespaces"] if "path" in row]
    if joined:
        draft.host["pod"] = [KERNEL_NAMES.get(kind, kind) for kind in joined]
    if draft.how("uts") == "host":
        draft.config.pop("hostname", None)
        draft.config.pop("domainname", None)
    for name in list(draft.linux.get("sysctl", {})):
        if draft.how("network" if name.startswith("net") else "ipc") == "host":
            del draft.linux["sysctl"][name]
        elif name.endswith("ping_group_range") and (draft.case.get("caller") or draft.how("user") != "host"):
            draft.linux["sysctl"][name] = "0 0"
    # With both, runc unmounts the host's own /proc, and the trial goes blind.
    if draft.linux.get("rootfsPropagation", "").endswith("shared") and "--no-pivot" in draft.case.get("flags", []):
        draft.case["flags"].remove("--no-pivot")
    # The rest keeps most cases to what runc starts. One in ten goes without, for crun to judge.
    if (draft.case.get("caller") or draft.how("user") != "host") and draft.chance(0.9):
        _settle_user_namespace(draft)


def case(seed: int, areas: list[str] | None, cgroup_v2: bool) -> Json:
    draft = Draft(seed, cgroup_v2)
    draft.host |= draft.fields({"bundle": ["own"], "rootfs": ["own"]}, 2)
    if draft.chance(0.1) and seed >= PROPAGATION_PAIRS:
        draft.host["private"] = True
    if draft.engine.endswith("rootless"):
        draft.case["caller"] = "podman"
    chosen = areas or _choose_areas(draft)
    for name, area in AREAS.items():
        if name in chosen:
            area(draft)
    _settle(draft)
    # Through text, so that no two parts share a list, and the case is just what a file would give.
    return dict(json.loads(json.dumps(draft.case)))
