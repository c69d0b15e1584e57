"""Facts that the host can read: about a process, its cgroups, its hooks and the files that it leaves."""

import json
import os
import re
import stat
from contextlib import suppress
from pathlib import Path

import kernel
import machine
from case import HOOK_LOG, Facts

CGROUPS = Path("/sys/fs/cgroup")

STATUS_FIELDS = ["Umask", "Uid", "Gid", "CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb", "NoNewPrivs"]
STATUS_FIELDS += ["Seccomp", "SigBlk", "SigIgn", "Cpus_allowed_list", "Mems_allowed_list"]
PROCESS_FILES = ["oom_score_adj", "uid_map", "gid_map", "setgroups", "timens_offsets", "personality", "cgroup"]

# Writable files that count or list something. The witness tries the device rules by their effect.
NOT_SETTINGS = re.compile(r"usage|failcnt|peak|pressure|procs|tasks|threads|stat$")


def _words(path: Path | str) -> str:
    return " ".join(Path(path).read_text().split())


def _namespace(pid: int, kind: str, others: dict[str, str]) -> str:
    own = os.readlink(f"/proc/{pid}/ns/{kind}")
    for name, folder in others.items():
        if os.path.exists(folder) and os.readlink(f"{folder}/{kind}") == own:
            return name
    return "new"


def process(pid: int, init: int | None = None) -> Facts:
    """init is the container's first process, if pid is another."""
    proc = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (proc / "status").read_text().splitlines())
    facts = {f"process {name}": " ".join(status[name].split()) for name in STATUS_FIELDS}
    facts["process Groups"] = " ".join(dict.fromkeys(status["Groups"].split()))  # twice is the same as once
    facts |= {f"process {name}": _words(proc / name) for name in PROCESS_FILES}
    for line in (proc / "limits").read_text().splitlines()[1:]:
        facts[f"limit {line[:25].strip()}"] = " ".join(line[25:].split()[:2])
    # No program may rely on the order of variables, except among those of one name.
    for entry in (proc / "environ").read_text().split("\0")[:-1]:
        name, _, value = entry.partition("=")
        facts[f"variable {name}"] = facts.get(f"variable {name}", "") + repr(value)
    facts["process scheduler"] = f"policy={os.sched_getscheduler(pid)} nice={os.getpriority(os.PRIO_PROCESS, pid)}"
    others = {"the host's": "/proc/1/ns", "the pod's": "/run/pod", "the container's": f"/proc/{init}/ns"}
    return facts | {f"namespace {kind}": _namespace(pid, kind, others) for kind in kernel.NAMESPACES}


def is_v2() -> bool:
    return (CGROUPS / "cgroup.controllers").exists()


def cgroup_files(pid: int) -> Facts:
    facts = {}
    for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        hierarchy = controllers.removeprefix("name=") or ("" if is_v2() else "unified")
        folder = CGROUPS / hierarchy / path.lstrip("/")
        if not folder.is_dir():
            continue
        facts[f"cgroup {hierarchy} owner"] = str(folder.stat().st_uid)
        for file in os.scandir(folder):
            mode = file.stat().st_mode
            if stat.S_ISREG(mode) and mode & 0o600 == 0o600 and not NOT_SETTINGS.search(file.name):
                with suppress(OSError):
                    facts[f"cgroup {hierarchy}/{file.name}"] = _words(file.path)
    return facts


def cgroups() -> list[str]:
    """Every cgroup, children first."""
    return [folder for folder, _, _ in os.walk(CGROUPS, topdown=False)]


def state(text: str, pid: int | None, prefix: str) -> Facts:
    """The container's state as a hook or `state` gives it."""
    document = json.loads(text)
    document.pop("created", None)
    if document.get("pid", 0) > 1:
        document["pid"] = "the container's" if pid in (None, document["pid"]) else "another"
    return {f"{prefix} {key}": json.dumps(value, sort_keys=True) for key, value in document.items() if value}


def hooks_so_far() -> str:
    return " ".join(line.split("\t")[0] for line in Path(HOOK_LOG).read_text().splitlines())


def hooks(pid: int | None) -> Facts:
    facts = {"hooks in all": hooks_so_far()}
    for line in Path(HOOK_LOG).read_text().splitlines():
        name, text, cwd, place, variables = line.split("\t")
        facts |= state(text, pid, f"hook {name} state")
        facts[f"hook {name} cwd"] = cwd
        facts[f"hook {name} place"] = place
        facts[f"hook {name} variables"] = " ".join(sorted(variables.split()))
    return facts


def host_files() -> Facts:
    """The image, the volumes and the host's devices, with whatever the runtime has made or changed there."""
    facts = {"host name": os.uname().nodename}
    pending = [machine.ROOTFS, "/srv", "/mnt", "/dev"]
    while pending:
        with suppress(PermissionError):
            for entry in os.scandir(pending.pop()):
                st = entry.stat(follow_symlinks=False)
                facts[f"host file {entry.path}"] = f"mode={st.st_mode:o} owner={st.st_uid}:{st.st_gid}"
                if stat.S_ISDIR(st.st_mode) and entry.name not in ("pts", "work", "proc", "sys"):
                    pending.append(entry.path)
    return facts
