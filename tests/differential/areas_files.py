"""The areas that shape the container's files: mounts, propagation, masks, devices, and what workloads add."""

import machine
from case import SUBORDINATE, Json
from draft import Draft

PROPAGATIONS = ["", "private", "rprivate", "slave", "rslave", "shared", "rshared", "unbindable", "runbindable"]

FLAGS = ["ro", "rw", "nosuid", "suid", "nodev", "dev", "noexec", "exec", "nosymfollow", "symfollow"]
ATIME_FLAGS = ["noatime", "atime", "relatime", "norelatime", "strictatime", "nostrictatime", "nodiratime", "diratime"]
OTHER_WORDS = ["sync", "async", "dirsync", "lazytime", "silent", "nomand"]

# Nested ones, some that the image has, some that lead through its links, and some that are spelled oddly.
FOLDERS = ["/vol", "/vol/dir", "/vol/sub", "/vol/new/deep", "/data", "/data/in", "/other", "/tmp", "/run"]
FOLDERS += ["/var/run/app", "/var/data", "/dev/shm", "/dev/vol", "//other/./x/", "/vol/../beside", "relative"]
FILES = ["/etc/app.conf", "/data/old", "/vol/file", "/new/file", "/var/run/file", "/dev/log"]


def _flags(draft: Draft) -> list[str]:
    words = draft.some(FLAGS, 3)
    if draft.chance(0.25):
        words += draft.some(ATIME_FLAGS, 2, 1)
    if draft.chance(0.15):
        words += [f"r{word}" for word in draft.some(FLAGS + ATIME_FLAGS, 2, 1)]
    if draft.chance(0.1):
        words.append(draft.pick(OTHER_WORDS))
    if draft.chance(0.2):
        words.append(draft.pick(PROPAGATIONS[1:]))
    draft.dice.shuffle(words)
    return words


def _bind(draft: Draft) -> None:
    source = draft.pick([*machine.VOLUMES, "/srv/link", "volume", "/mnt/shared/dir", "rootfs/data"])
    destination = draft.pick(FOLDERS)
    if draft.chance(0.2) and source != "rootfs/data":
        source, destination = f"{source.removesuffix('/dir')}/file", draft.pick(FILES)
    mount = draft.mount(draft.pick(["bind", "bind", "none", ""]), source, destination, draft.pick(["bind", "rbind"]))
    mount["options"] += _flags(draft)
    if draft.chance(0.06):
        mount["options"].append(draft.pick(["idmap", "ridmap"]))
        mount["uidMappings"] = mount["gidMappings"] = [{"containerID": 0, "hostID": SUBORDINATE, "size": 65536}]


def _tmpfs(draft: Draft) -> None:
    words = draft.some(["size=1m", draft.pick(["mode=700", "mode=1777"]), "nr_inodes=99", "uid=0", "tmpcopyup"], 3)
    draft.mount("tmpfs", draft.pick(["tmpfs", "scratch"]), draft.pick(FOLDERS), *words, *_flags(draft))


def _other_filesystem(draft: Draft) -> None:
    kind = draft.pick(["overlay", "overlay", "proc", "sysfs", "mqueue", "devpts", "ramfs", "cgroup"])
    words = []
    if kind == "overlay":
        words = ["lowerdir=" + ":".join(draft.some(["/srv/flat", "/srv/nested", "/mnt/strict"], 3, 2))]
        if not any(row.get("type") == "overlay" for row in draft.config["mounts"]) and draft.chance(0.5):
            words += ["upperdir=/srv/layers/upper", "workdir=/srv/layers/work"]
    draft.mount(kind, kind, f"/fs/{kind}", *words, *draft.some(["ro", "nosuid", "nodev", "noexec"], 3))


def _change_standard_mount(draft: Draft) -> None:
    mount = draft.pick(draft.config["mounts"])
    if draft.chance(0.2) and mount["destination"] not in ("/proc", "/dev"):
        draft.config["mounts"].remove(mount)
    else:
        mount.setdefault("options", []).extend(draft.some(["ro", "rw", "noexec", "exec", "noatime", "rprivate"], 2, 1))


def mounts(draft: Draft) -> None:
    for _ in range(draft.dice.randint(1, 4)):
        draft.pick([_bind] * 5 + [_tmpfs] * 3 + [_other_filesystem, _change_standard_mount])(draft)
    if draft.chance(0.3):
        draft.config["root"]["readonly"] = True
    if draft.chance(0.15):
        draft.linux["rootfsPropagation"] = draft.pick(PROPAGATIONS)


def propagation(draft: Draft) -> None:
    """Any 81 seeds in a row have every pair. Each pair is tried on sources of every kind."""
    root, volume = (PROPAGATIONS[index] for index in divmod(draft.seed % 81, 9))
    draft.linux["rootfsPropagation"] = root
    for number, source in enumerate(["/srv/nested", "/mnt/shared", *draft.some(machine.VOLUMES, 2)]):
        words = [draft.pick(["rbind", "rbind", "bind"]), volume, *draft.some(["ro"], draft.chance(0.3))]
        draft.mount("bind", source, f"/volume{number}", *filter(None, words))


def masks(draft: Draft) -> None:
    if draft.chance(0.7):
        draft.mount("bind", draft.pick(machine.VOLUMES), "/vol", "rbind", *draft.some(["noexec", "rslave"], 2))
    if draft.chance(0.3):
        draft.mount("tmpfs", "tmpfs", draft.pick(["/data/in", "/vol/dir", "/run"]), *draft.some(["nosuid"], 1))
    paths = ["/vol", "/vol/file", "/vol/dir", "/vol/sub", "/vol/sub/file", "/data", "/data/old", "/data/in", "/etc"]
    paths += ["/var/data", "/var/run", "/missing", "/proc/cpuinfo", "/proc/sys/kernel", "/proc/tty"]
    paths += ["/sys/kernel", "/sys/fs/cgroup", "/dev/shm", "/dev/zero", "/tmp", "/etc/hosts"]
    for field, choices in (("maskedPaths", paths), ("readonlyPaths", [*paths, "/dev", "/proc", "/sys"])):
        kept = draft.linux.get(field, []) if draft.chance(0.7) else []
        draft.linux[field] = kept + draft.some(choices, 3)


def device_rules(draft: Draft) -> list[Json]:
    rules = []
    for _ in range(draft.dice.randint(0, 4)):
        kind, major, minor = draft.pick(machine.RULE_NODES)
        rule = {"allow": draft.chance(0.75), "type": kind, "major": major, "minor": minor}
        rule["access"] = draft.pick(["rwm", "rwm", "rw", "r", "w", "m", "mr"])
        for key in draft.pick(["", "", "", "minor", "major minor", "type major minor", "major"]).split():
            del rule[key]
        rules.append(rule)
    return rules


def devices(draft: Draft) -> None:
    for name in draft.some(list(machine.DEVICES), 3):
        major, minor = machine.DEVICES[name]
        path = draft.pick([f"/dev/{name}"] * 6 + [f"/dev/vendor/{name}", f"/data/{name}"])
        device = {"path": path, "type": draft.pick(["c"] * 8 + ["u", "p"]), "major": major, "minor": minor}
        if device["type"] == "p":
            device |= {"major": 0, "minor": 0}
        device |= draft.fields({"fileMode": [0o666, 0o600, 0o20660, 0], "uid": [0, 1000], "gid": [0, 44]}, 3)
        draft.linux["devices"] = [row for row in draft.linux.get("devices", []) if row["path"] != path] + [device]
    kept = draft.resources().get("devices", []) if draft.chance(0.8) else []
    draft.resources()["devices"] = kept + device_rules(draft)
    if draft.chance(0.15):
        draft.unmount("/dev")
        if draft.chance(0.7):
            draft.mount("bind", "/dev", "/dev", "rbind", *draft.some(["rprivate", "nosuid"], 2))


def _privileged(draft: Draft) -> None:
    for mount in draft.config["mounts"]:
        if mount["destination"].startswith("/sys"):
            mount["options"] = [word for word in mount["options"] if word != "ro"]
    draft.linux.pop("maskedPaths", None)
    draft.linux.pop("readonlyPaths", None)
    draft.resources()["devices"] = [{"allow": True, "access": "rwm"}]
    for name in ("bounding", "effective", "permitted"):
        draft.process["capabilities"][name] += ["CAP_SYS_ADMIN", "CAP_NET_ADMIN", "CAP_SYS_PTRACE"]


def _monitoring_agent(draft: Draft) -> None:
    top = draft.pick(["/host", "/hostfs"])
    for source in sorted(draft.some(["/", "/proc", "/sys", "/sys/fs/cgroup", "/dev", "/run", "/proc/1/mounts"], 4, 1)):
        draft.mount("bind", source, top + source.rstrip("/"), "rbind", draft.pick(["rprivate", "rslave"]), "ro")
    draft.linux["rootfsPropagation"] = "rslave"
    for kind in draft.some(["pid", "network", "ipc"], 3):
        draft.namespace(kind, "host")


def _csi_driver(draft: Draft) -> None:
    _privileged(draft)
    draft.linux["rootfsPropagation"] = draft.pick(["rshared", "shared"])
    for number, source in enumerate(draft.some(machine.VOLUMES, 2, 1)):
        draft.mount("bind", source, f"/var/lib/kubelet{number}", "rbind", "rshared", "rw")
    for source in draft.some(["/dev", "/sys"], 2):
        draft.unmount(source)
        draft.mount("bind", source, source, "rbind", draft.pick(["rprivate", "rslave"]), "rw")


def _cdi_device(draft: Draft) -> None:
    draft.linux.setdefault("devices", []).append({"path": "/dev/accel1", "type": "c", "major": 60, "minor": 1})
    rule = {"allow": True, "type": "c", "major": 60, "minor": 1} | draft.fields({"access": ["rwm", "rw", "r"]}, 1, 1)
    if draft.chance(0.1):
        del rule["access"]  # `permissions: none`
    draft.resources().setdefault("devices", []).append(rule)
    draft.mount("", "/srv/flat/file", "/usr/lib/libaccel.so.1", "ro", "nosuid", "nodev", "bind")
    draft.process["user"].setdefault("additionalGids", []).append(44)


def _nested_containers(draft: Draft) -> None:
    """What kind's nodes and Docker in Docker ask for."""
    _privileged(draft)
    draft.namespace("cgroup", draft.pick(["new", "host"]))
    draft.mount("bind", draft.pick(machine.VOLUMES), "/var/lib/docker", "rbind")
    for folder in ("/run", "/tmp"):
        draft.mount("tmpfs", "tmpfs", folder, "noexec", "nosuid", "nodev", "rprivate", *draft.some(["tmpcopyup"], 1))
    if draft.chance(0.4):
        draft.unmount("/sys/fs/cgroup")
        draft.mount("bind", "/sys/fs/cgroup", "/sys/fs/cgroup", "rbind", draft.pick(["ro", "rw"]))


def workloads(draft: Draft) -> None:
    draft.pick([_privileged, _monitoring_agent, _csi_driver, _cdi_device, _nested_containers])(draft)
