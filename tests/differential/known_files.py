"""Known differences in mounts, masks and device nodes; see known.py."""

import itertools
import os
import re

from areas_files import ATIME_FLAGS
from case import Json
from difference import ONLY_CRUN, Rule, Rules, Scene
from machine import DEVICES, IMAGE_LINKS, ROOTFS

RESTRICTIONS = {"ro", "nosuid", "nodev", "noexec", "nosymfollow"}
LIFTED_BY = {"ro": "rrw", "nosuid": "rsuid", "nodev": "rdev", "noexec": "rexec", "nosymfollow": "rsymfollow"}
ATIME = {"noatime", "relatime", "nodiratime"}


def _resolve(path: str) -> str:
    """Where a path leads. A volume with the host's / shows the container's own root again, which counts as that."""
    path = re.sub(f"^(/host(fs)?{ROOTFS})+/", "/", os.path.normpath("/" + path.lstrip("/")))
    for link, target in IMAGE_LINKS.items():
        if _is_below(path, link):
            return os.path.normpath(os.path.join(os.path.dirname(link), target) + path.removeprefix(link))
    return path


def _is_below(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _path(scene: Scene) -> str:
    """The path in the container that the fact is about, or "" if it is about something else."""
    kinds = f"mount |access |file |names |text |touch |mknod |host file {ROOTFS}"
    match = re.fullmatch(rf"(?:exec: )?(?:{kinds})(\S+)( \w+)?", scene.difference.key)
    return _resolve(match[1]) if match else ""


def _point(scene: Scene) -> str:
    """The mount that the fact's path is on."""
    point = _path(scene) or "/"
    while f"mount {point} flags" not in scene.all_ours and point != "/":
        point = os.path.dirname(point)
    return point


def _mounts_over(scene: Scene, path: str) -> list[Json]:
    """The config's mounts on the path or on a folder above it. The last one shows."""
    return [mount for mount in scene.get("config.mounts", []) if _is_below(path, _resolve(mount["destination"]))]


def _is_bind(mount: Json) -> bool:
    return bool({"bind", "rbind"} & {mount.get("type"), *mount.get("options", [])})


def _flags(scene: Scene) -> tuple[set[str], set[str]] | None:
    """The flags that only cleat's mount has, and those that only runc's has, for a fact about flags or writing."""
    if not scene.matches(r"mount \S+ flags|(exec: )?access \S+|(touch|mknod) \S+"):
        return None
    key = scene.difference.key if scene.matches("mount .*") else f"mount {_point(scene)} flags"
    ours, theirs = (set(facts.get(key, "absent").split(",")) - {"rw"} for facts in (scene.all_ours, scene.all_theirs))
    if not scene.matches("mount .*") and ("ro" in ours) == ("ro" in theirs):
        return None
    return ours - theirs, theirs - ours


def _has_read_only_source(scene: Scene, mount: Json) -> bool:
    source = mount.get("source", "")
    if not source.startswith("rootfs/"):
        return bool(source.startswith("/mnt/readonly"))
    holders = _mounts_over(scene, source.removeprefix("rootfs"))
    return any(
        "ro" in other["options"] or "rro" in other["options"] or "readonly" in other["source"] for other in holders
    )


def _reason_for_flag(scene: Scene, flag: str, only_ours: bool) -> str | None:
    path = _path(scene)
    mounts = _mounts_over(scene, path)
    mount = mounts[-1] if mounts else {}
    words = mount.get("options", [])
    covered = (other for other in mounts[:-1] if _resolve(other["destination"]) == _resolve(mount["destination"]))
    if any(other.get("type") == "tmpfs" and "ro" in other.get("options", []) for other in covered):
        return "covered tmpfs"
    if flag in ATIME:
        recursive = not _is_bind(mount) and any(f"r{word}" in words for word in ATIME_FLAGS)
        return "atime" if recursive or (flag == "nodiratime" and "diratime" in words and not only_ours) else None
    if not only_ours or flag not in RESTRICTIONS:
        return None
    if (f"r{flag}" in words and not _is_bind(mount)) or (flag in words and LIFTED_BY[flag] in words):
        return "recursive"
    if flag == "ro" and _has_read_only_source(scene, mount) and "rw" not in words:
        return "read-only source"
    if flag == "ro" and "ro" in words and (mount.get("type") == "cgroup" or mount.get("source") == "/sys"):
        return "throughout"
    read_only = (_is_below(path, _resolve(other)) for other in scene.get("config.linux.readonlyPaths", []))
    return "read-only path" if flag == "nosymfollow" and any(read_only) else None


def _flags_differ_for(reason: str) -> Rule:
    """Every flag that differs must have a reason, and one of them this one."""

    def applies(scene: Scene) -> bool:
        sides = _flags(scene)
        if not sides:
            return False
        reasons = {_reason_for_flag(scene, flag, flag in sides[0]) for flag in sides[0] | sides[1]}
        return None not in reasons and reason in reasons

    return applies


def _read_only_source(scene: Scene) -> bool:
    """Also where runc could make a mount point only because the volume had turned writable."""
    refusal = re.search(r"cannot make the mount point (\S+): read-only file system", scene.difference.ours or "")
    if not refusal or scene.difference.theirs != "ok":
        return _flags_differ_for("read-only source")(scene)
    holders = _mounts_over(scene, os.path.dirname(_resolve(refusal[1])))
    return any(_has_read_only_source(scene, mount) and "rw" not in mount["options"] for mount in holders)


def _keeps_peers(scene: Scene) -> bool:
    return scene.get("config.linux.rootfsPropagation", "") not in ("", "rslave", "rprivate", "runbindable")


def _is_copy(scene: Scene, point: str, original: str) -> bool:
    facts = scene.all_ours
    return all(
        facts.get(f"mount {point} {what}") == facts.get(f"mount {original} {what}") for what in ("source", "flags")
    )


def _copy_for_peers(scene: Scene) -> bool:
    """A bind mount on or in a volume that is a peer of the host's shows at the other peers too."""
    binds = [_resolve(mount["destination"]) for mount in scene.get("config.mounts", []) if _is_bind(mount)]
    binds += map(_resolve, scene.get("config.linux.readonlyPaths", []))
    nested = any(_is_below(later, earlier) for index, later in enumerate(binds) for earlier in binds[:index])
    if not nested or not _keeps_peers(scene):
        return False
    if scene.matches("host mount .*", r"\[.*", r"\[.*"):
        ours, theirs = (
            re.sub(r" r[ow]\S* ", " ", text or "") for text in (scene.difference.ours, scene.difference.theirs)
        )
        return ours == theirs
    point = _point(scene)
    return _flags(scene) is not None and any(_is_copy(scene, point, original) for original in set(binds) - {point})


def _masked_file(scene: Scene) -> bool:
    path = _path(scene)
    masked = path in map(_resolve, scene.get("config.linux.maskedPaths", []))
    is_mask = scene.all_ours.get(f"mount {path} source", "").endswith(" /null")
    return masked and is_mask and scene.matches("(mount|file|access) .*", theirs="(?!absent).*")


def _masks_first(scene: Scene) -> bool:
    masks, paths = (map(_resolve, scene.get(f"config.linux.{name}", [])) for name in ("maskedPaths", "readonlyPaths"))
    pairs = (pair for pair in itertools.product(masks, paths) if not pair[0].startswith(("/proc", "/sys")))
    nested = any(_is_below(mask, path) or _is_below(path, mask) for mask, path in pairs)
    return nested and _keeps_peers(scene) and scene.matches("host mount /(srv|mnt|var/lib/bundle/volume).*")


def _second_sysfs(scene: Scene) -> bool:
    mounts = [mount for mount in scene.get("config.mounts", []) if mount.get("type") == "sysfs"]
    return (
        len(mounts) > 1
        and "ro" in mounts[0].get("options", [])
        and scene.matches("access /fs/sysfs", "read=ok write=ok", "read=ok write=denied")
    )


def _at_most_slave(scene: Scene) -> bool:
    point = _path(scene)
    is_cgroup = scene.all_ours.get(f"mount {point} source", "").startswith("cgroup")
    return is_cgroup and scene.matches(r"mount \S+ propagation", r"(?!shared\().*", r"shared\(.*")


def _covers_host_cgroups(scene: Scene) -> bool:
    has_host_sys = any(mount.get("source") == "/sys" for mount in scene.get("config.mounts", []))
    is_v2 = scene.all_ours.get(f"mount {_path(scene)} source", "").startswith("cgroup2")
    return has_host_sys and is_v2 and scene.matches(r"mount \S+ propagation", "private|shared", "(shared )?master")


def _in_user_namespace(scene: Scene) -> bool:
    return bool(scene.get("caller")) or scene.all_ours.get("namespace user") != "the host's"


def _own_node(scene: Scene) -> bool:
    path = _path(scene)
    if not _in_user_namespace(scene) or not path.startswith("/dev/"):
        return False
    if scene.all_ours.get(f"mount {path} source") == "tmpfs tmpfs /node":
        return True
    return scene.all_ours.get(f"mount {path} flags", "").startswith("ro") and _flags(scene) == ({"ro"}, set())


def _other_device_on_host(scene: Scene) -> bool:
    path = _path(scene)
    listed = (row for row in scene.get("config.linux.devices", []) if row["path"] == path)
    on_host = DEVICES.get(path.removeprefix("/dev/"))
    return _in_user_namespace(scene) and any(on_host not in (None, (row["major"], row["minor"])) for row in listed)


def _device_beside_bound_dev(scene: Scene) -> bool:
    bound = any(mount["destination"] == "/dev" and _is_bind(mount) for mount in scene.get("config.mounts", []))
    names = [row["path"] for row in scene.get("config.linux.devices", []) if row["path"].startswith("/data/")]
    path = _path(scene)
    return bound and bool(path) and any(_is_below(name, path) for name in names)


ROWS: Rules = {
    "A bind mount of a read-only source that names other flags, but not `rw`": _read_only_source,
    "`ro` with `rrw`; `rro` and the like on a mount that is no bind": _flags_differ_for("recursive"),
    "`diratime` alone on a bind mount; `rnoatime` and the like on another": _flags_differ_for("atime"),
    "A read-only tmpfs that a later mount covers": _flags_differ_for("covered tmpfs"),
    "A read-only path on a `nosymfollow` mount": _flags_differ_for("read-only path"),
    "A read-only cgroup mount on v1; the host's `/sys` bound read-only on `/sys`": _flags_differ_for("throughout"),
    "A writable sysfs beside a read-only one": _second_sysfs,
    "A cgroup mount, or a mount in `root.path`, when the root's propagation keeps peers": _at_most_slave,
    "A cgroup mount on v2 that covers the host's, as on a bound `/sys`": _covers_host_cgroups,
    "A bind mount or read-only path in a volume that is shared with the host": _copy_for_peers,
    "A mask and a read-only path, one inside the other, in such a volume": _masks_first,
    "A masked file": _masked_file,
    "In a user namespace, a listed device whose path is another device on the host": _other_device_on_host,
    "A device in a user namespace that maps the owner of the host's node": _own_node,
    "A listed device outside `/dev`, when a folder is bound on `/dev`": _device_beside_bound_dev,
    "A mount point, device or `cwd` that is missing in a read-only volume": lambda scene: scene.matches(
        "create", ".*: cannot make .*: read-only file system.*", ONLY_CRUN
    ),
    "An atime option on sysfs, in a user namespace, that the host's does not have": lambda scene: (
        scene.matches("create", ".*cannot mount sysfs .VFS: Mount too revealing.*", ONLY_CRUN)
        and any(mount["type"] == "sysfs" and "noatime" in mount["options"] for mount in scene.get("config.mounts"))
    ),
    "In a user namespace, `bind` of a source with mounts below it": lambda scene: scene.matches(
        "create", ".*a source with mounts below it needs rbind", ONLY_CRUN
    ),
    "The group of `/dev/mqueue` in a user namespace": lambda scene: scene.matches(
        "file /(dev|fs)/mqueue", "mode=41777 owner=0:0 .*", "mode=41777 owner=0:[1-9].*"
    ),
}
