"""Known differences in limits and device rules; see known.py."""

import re

from case import Json
from difference import Rules, Scene
from machine import DEVICES

STEPS = "create|run|update"
TUN = ("c", 10, 200)
ALWAYS_ALLOWED = {
    f"/dev/{name}": DEVICES[name] for name in ("null", "zero", "full", "random", "urandom", "tty", "ptmx")
}

Device = tuple[str, int, int]


def _device(scene: Scene) -> Device | None:
    """The node that an "access" fact is about."""
    key = scene.difference.key.removeprefix("exec: ")
    node = re.match(r"mode=([26])\d{4} .* device=(\d+):(\d+)", scene.all_ours.get(key.replace("access", "file"), ""))
    if not node or not key.startswith("access "):
        return None
    return ("c" if node[1] == "2" else "b", int(node[2]), int(node[3]))


def _is_updated(scene: Scene) -> bool:
    return scene.difference.key.startswith("exec: ") and bool(scene.get("update.devices"))


def _rules(scene: Scene) -> list[Json]:
    return list(scene.get("update.devices" if _is_updated(scene) else "config.linux.resources.devices", []))


def _covers(rule: Json, device: Device) -> bool:
    named = (rule.get("type", "a"), rule.get("major"), rule.get("minor"))
    return all(part in ("a", None, actual) for part, actual in zip(named, device, strict=True))


def _allows(rules: list[Json], device: Device, letter: str) -> bool:
    """A model of the rules as docs/cgroups.md gives them."""
    if device[0] == "c" and (device[1:] in ALWAYS_ALLOWED.values() or device[1] == 136):
        return True
    for rule in reversed(rules):
        by_number = "major" in rule or "minor" in rule
        if _covers(rule, device) and letter in rule.get("access", "") and (by_number or device != TUN):
            return bool(rule["allow"])
    return device == TUN


def _follows_model(scene: Scene) -> Device | None:
    """The device, if cleat's verdict on it is the documented one."""
    device = _device(scene)
    if not device:
        return None
    read, write = (
        "(?!EPERM).*" if _allows(_rules(scene), device, letter) else "(EPERM|EACCES|denied)" for letter in "rw"
    )
    return device if scene.matches(".*", f"read={read} write={write}") else None


def _partial_rule_for_all_types(scene: Scene) -> bool:
    partial = (
        rule.get("type", "a") == "a" and ("major" in rule or "minor" in rule or len(rule.get("access", "")) < 3)
        for rule in _rules(scene)
    )
    return any(partial) and bool(_follows_model(scene))


def _overlapping_rules(scene: Scene) -> bool:
    device = _follows_model(scene)
    if not device:
        return False
    # Rules for the same numbers, and rules for everything, mean the same to both.
    rules = [rule for rule in _rules(scene) if _covers(rule, device) and "type" in rule]
    shapes = {(rule["allow"], rule.get("major"), rule.get("minor")) for rule in rules}
    if device == TUN and any(not allow for allow, _, _ in shapes):
        return True
    return any(one[0] != other[0] and one[1:] != other[1:] for one in shapes for other in shapes)


def _listed_default_device(scene: Scene) -> bool:
    device = _follows_model(scene)
    listed = [ALWAYS_ALLOWED.get(row["path"]) for row in scene.get("config.linux.devices", [])]
    return device is not None and device[1:] in listed


def _denied_terminal(scene: Scene) -> bool:
    device = _follows_model(scene)
    denies = (not rule["allow"] and "minor" in rule and _covers(rule, device) for rule in _rules(scene) if device)
    return device is not None and device[1] == 136 and any(denies)


def _update_applies(scene: Scene) -> bool:
    memory = scene.get("update.memory", {})
    files = {
        "memory/memory.swappiness": memory.get("swappiness"),
        "memory/memory.oom_control": "disableOOMKiller" in memory
        and f"oom_kill_disable {memory['disableOOMKiller']:d} .*",
    }
    for limit in scene.get("update.hugepageLimits", []):
        files[rf"/hugetlb.{limit['pageSize']}(\.rsvd)?.max"] = limit["limit"]
    if any(value is not None and scene.matches(f"update: cgroup {file}", str(value)) for file, value in files.items()):
        return True
    return _is_updated(scene) and bool(_follows_model(scene))


def _asked(scene: Scene, field: str) -> list[int]:
    """The field's values, at create and by update."""
    values = (scene.get(f"{section}.{field}") for section in ("config.linux.resources", "update"))
    return [value for value in values if value is not None]


def _kernel_tcp(scene: Scene) -> bool:
    values = "|".join(map(str, _asked(scene, "memory.kernelTCP")))
    return scene.matches("(update: )?cgroup memory/memory.kmem.tcp.limit_in_bytes", values)


def _no_pids(scene: Scene) -> bool:
    return 0 in _asked(scene, "pids.limit") and scene.matches(r"(update: )?cgroup \w*/pids.max", "max", "[01]")


def _delegated(scene: Scene) -> bool:
    mounts = (mount for mount in scene.get("config.mounts", []) if mount.get("type") == "cgroup")
    if not any("ro" not in mount.get("options", []) for mount in mounts):
        return False
    if {"type": "cgroup"} not in scene.get("config.linux.namespaces", []):
        return False
    return (
        scene.matches("(update: )?cgroup  owner", "[1-9][0-9]*", "0")
        or scene.matches("access /sys/fs/cgroup", "read=ok write=ok", "read=ok write=denied")
        or scene.matches("file /sys/fs/cgroup", "mode=40755 owner=.*", "mode=40755 owner=(0|65534):.*")
    )


ROWS: Rules = {
    "A writable cgroup mount in a new cgroup namespace, on v2 without systemd": _delegated,
    "`memory.kernel`, or `kernelTCP` on v2, with no `memory.limit`": lambda scene: scene.matches(
        STEPS, r".*memory\.kernel(TCP)?: .*; set memory\.limit.*"
    ),
    "`memory.kernelTCP` on v1": _kernel_tcp,
    "`pids.limit` 0 before `ociVersion` 1.3": _no_pids,
    "`update` of device rules, `swappiness`, `disableOOMKiller` or huge pages": _update_applies,
    "A default device that is also in `linux.devices`, with no rule": _listed_default_device,
    "A rule that denies one terminal, after one that allows everything": _denied_terminal,
    "A device rule with no type, but with numbers or less than `rwm`": _partial_rule_for_all_types,
    "A device rule that takes back part of another": lambda scene: (
        _overlapping_rules(scene)
        or scene.matches(STEPS, r".*devices: cgroup v1 cannot (allow|deny) .* inside a wider rule.*")
    ),
}
