"""The areas that shape the process and its life: namespaces, identity, terminal, exec, hooks and endings."""

from case import HOOK_LOG, SUBORDINATE, USER, WITNESS, Json
from draft import Draft

CAPABILITIES = ["CAP_CHOWN", "CAP_KILL", "CAP_NET_RAW", "CAP_SYS_ADMIN", "CAP_MKNOD", "CAP_BPF", "CAP_SETPCAP"]
LIMITS = {
    "RLIMIT_NOFILE": [(256, 512), (1024, 1024), (64, 1024)],
    "RLIMIT_NPROC": [(5000, 9000)],
    "RLIMIT_CORE": [(0, 0), (0, 2**64 - 1)],
    "RLIMIT_STACK": [(1 << 20, 1 << 24)],
    "RLIMIT_MEMLOCK": [(0, 65536)],
    "RLIMIT_FSIZE": [(1 << 30, 1 << 30)],
    "RLIMIT_CPU": [(100, 200)],
}
VARIABLES = ["A=1", "A=2", "EMPTY=", "B=x=y", "HOME=", "HOME=/else", "TERM=dumb", "PATH=/bin", "ünï=cödé", "S=a b\n"]
ENDINGS = ["0", "1", "42", "127", "255", "crash"]
HOOKS = ["prestart", "createRuntime", "createContainer", "startContainer", "poststart", "poststop"]


def _map(draft: Draft, *ranges: tuple[int, int, int]) -> None:
    rows = [{"containerID": inside, "hostID": outside, "size": size} for inside, outside, size in ranges]
    draft.linux["uidMappings"] = draft.linux["gidMappings"] = rows


def _rootless(draft: Draft) -> None:
    draft.case["caller"] = "user"
    draft.namespace("user", "new")
    draft.linux.pop("cgroupsPath", None)
    draft.linux.pop("resources", None)
    if draft.chance(0.5):
        _map(draft, (0, USER, 1), (1, SUBORDINATE, 65536))
        return
    _map(draft, (0, USER, 1))
    draft.linux.pop("sysctl", None)
    draft.process["user"].pop("additionalGids", None)
    for mount in draft.config["mounts"]:
        mount["options"] = [word for word in mount.get("options", []) if word != "gid=5"]


def users(draft: Draft) -> None:
    if draft.case.get("caller"):
        if draft.chance(0.5):  # Podman's --userns=keep-id
            draft.namespace("user", "new")
            _map(draft, (0, 1, 1000), (1000, 0, 1), (1001, 1001, 64536))
        return
    way = draft.pick(["new", "new", "pod", "rootless", "rootless"])
    if way == "pod":
        draft.namespace("user", "pod")
        if draft.chance(0.7):
            _map(draft, (0, SUBORDINATE, 65536))
        return
    for row in draft.linux["namespaces"]:
        row.pop("path", None)
    if way == "rootless":
        _rootless(draft)
    else:
        draft.namespace("user", "new")
        _map(
            draft,
            *draft.pick([[(0, SUBORDINATE, 65536)], [(0, SUBORDINATE, 1000), (1000, 5000, 100)], [(0, 0, 65536)]]),
        )


def namespaces(draft: Draft) -> None:
    for kind in draft.some(["pid", "network", "ipc", "uts", "cgroup", "time"], 3, 1):
        draft.namespace(kind, draft.pick(["new", "host"] + ([] if draft.case.get("caller") == "user" else ["pod"])))
    if draft.how("time") == "new" and draft.chance(0.7):
        draft.linux["timeOffsets"] = draft.fields(
            {"monotonic": [{"secs": 99}], "boottime": [{"secs": 7, "nanosecs": 5}]}, 2, 1
        )
    draft.config |= draft.fields({"hostname": ["box", "a.b.c", ""], "domainname": ["example"]}, 2)
    settings: Json = {"kernel.shmmax": ["4096"], "fs.mqueue.msg_max": ["20"], "net/ipv4/ip_forward": ["1"]}
    draft.linux["sysctl"] = draft.linux.get("sysctl", {}) | draft.fields(settings, 2)


def _capabilities(draft: Draft) -> Json:
    held = draft.some(CAPABILITIES, 5)
    names = draft.some(["bounding", "permitted", "effective", "inheritable", "ambient"], 5, draft.pick([0, 5, 5, 5, 5]))
    sets = {name: list(held) for name in names}
    if sets and draft.chance(0.2):
        sets[draft.pick(names)] = draft.some([*CAPABILITIES, "CAP_FROM_THE_FUTURE"], 3)
    return sets


def _user(draft: Draft) -> Json:
    user = {"uid": draft.pick([0, 1000, 1000, 77]), "gid": draft.pick([0, 1000, 77])}
    return user | draft.fields({"additionalGids": [[], [5], [50, 5, 50]], "umask": [0, 0o77, 0o22]}, 2)


def _process_fields(draft: Draft) -> Json:
    limits = [(name, *draft.pick(LIMITS[name])) for name in draft.some(list(LIMITS), 3)]
    return draft.fields(
        {
            "user": [_user(draft)],
            "capabilities": [_capabilities(draft)],
            "rlimits": [[{"type": name, "soft": soft, "hard": hard} for name, soft, hard in limits]],
            "env": [draft.some(VARIABLES, 5)],
            "cwd": ["/", "/home/app", "/var/run", "/tmp/../etc/", "/data"],
            "noNewPrivileges": [True, False],
            "oomScoreAdj": [0, 100, 1000],
            "scheduler": [{"policy": "SCHED_BATCH", "nice": 5}, {"policy": "SCHED_IDLE"}],
            "ioPriority": [{"class": "IOPRIO_CLASS_BE", "priority": 6}, {"class": "IOPRIO_CLASS_IDLE", "priority": 0}],
        },
        most=5,
        least=2,
    )


def process(draft: Draft) -> None:
    draft.process |= _process_fields(draft)
    if draft.chance(0.1):
        draft.process["cwd"] = "/made/by/create"
    if draft.chance(0.2):
        draft.process["args"][0] = draft.pick(["witness", "/bin/../bin/witness"])
    if draft.chance(0.1):
        draft.linux["personality"] = {"domain": draft.pick(["LINUX", "LINUX32"])}
    if draft.chance(0.2):
        rule = {"names": ["sysinfo", "no_such_call"], "action": "SCMP_ACT_ERRNO"} | draft.fields({"errnoRet": [38]}, 1)
        draft.linux["seccomp"] = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule]}


def terminal(draft: Draft) -> None:
    draft.process["terminal"] = True
    if draft.chance(0.5):
        draft.process["consoleSize"] = {"height": draft.pick([0, 24]), "width": draft.pick([0, 80])}
    if draft.chance(0.4):
        draft.process["user"] = _user(draft)


def exec_(draft: Draft) -> None:
    flags = draft.some(["--detach", "--tty"], 2)
    draft.case["exec"] = {"ending": draft.pick(ENDINGS), "flags": flags}
    if draft.chance(0.5):
        # Engines send the container's process, with what the user changed.
        kept = {key: value for key, value in draft.process.items() if key not in ("args", "terminal")}
        own = (kept if draft.chance(0.7) else {"user": _user(draft)}) | _process_fields(draft)
        draft.case["exec"] |= {"process": own | {"terminal": "--tty" in flags}, "flags": flags[:]}
        return
    flags += draft.some(
        [
            draft.pick(["--user 1000", "--user 1000:50", "--user 0:0"]),
            "--additional-gids 7",
            "--cwd /etc",
            "--env A=3",
            "--env HOME=/given",
            "--cap CAP_NET_ADMIN",
            "--no-new-privs",
        ],
        3,
    )


def hooks(draft: Draft) -> None:
    draft.mount("bind", "/hooks", "/hooks", "rbind")
    draft.config["hooks"] = {}
    for kind in draft.some(HOOKS, 6, 1):
        for number in range(draft.pick([1, 1, 2])):
            hook: Json = {"path": WITNESS if kind == "startContainer" else "/opt/witness"}
            hook["args"] = [f"{kind}{number}", "hook", HOOK_LOG, "3" if draft.chance(0.04) else "0"]
            hook |= draft.fields({"env": [[], ["A=1", "B=2"]], "timeout": [100]}, 2)
            draft.config["hooks"].setdefault(kind, []).append(hook)
    draft.config.setdefault("annotations", {})["org.example/note"] = draft.pick(["", "text", 'a "quoted" ü'])


def endings(draft: Draft) -> None:
    draft.process["args"][1] = draft.pick(ENDINGS)
    draft.case["foreground"] = draft.chance(0.6)
    if draft.chance(0.4):
        draft.case["kill"] = draft.pick(["KILL", "9", "SIGUSR1", "usr1"])
    draft.case["commands"] = draft.pick([["state"], ["pause", "state", "resume"], ["resume"], ["start"], ["delete"]])
    draft.case["flags"] = draft.some(["--no-new-keyring", "--no-pivot"], draft.chance(0.3))
