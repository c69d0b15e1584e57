"""Known differences in processes and hooks; see known.py."""

from difference import ONLY_CRUN, Rules, Scene

LIMIT_NAMES = {
    "Max open files": "RLIMIT_NOFILE",
    "Max processes": "RLIMIT_NPROC",
    "Max core file size": "RLIMIT_CORE",
    "Max stack size": "RLIMIT_STACK",
    "Max locked memory": "RLIMIT_MEMLOCK",
    "Max file size": "RLIMIT_FSIZE",
    "Max cpu time": "RLIMIT_CPU",
}


def _poststart(scene: Scene) -> bool:
    if scene.matches(r"hook poststart\d state status", '"running"', '"created"'):
        return True
    if not scene.matches("hooks before start|hooks in all"):
        return False
    ours, theirs = ((text or "").split() for text in (scene.difference.ours, scene.difference.theirs))
    others = [[name for name in names if not name.startswith("poststart")] for names in (ours, theirs)]
    return others[0] == others[1] and (scene.difference.key != "hooks in all" or sorted(ours) == sorted(theirs))


def _poststop_fails(scene: Scene) -> bool:
    hooks = scene.get("config.hooks.poststop", [])
    if not any(hook["args"][-1] != "0" for hook in hooks):
        return False
    all_ran = " ".join(hook["args"][0] for hook in hooks)
    return scene.matches(r"hook poststop1 .*", theirs="absent") or scene.matches("hooks in all", f".*{all_ran}")


def _as_first_process(scene: Scene) -> bool:
    return scene.difference.ours == scene.all_ours.get(scene.difference.key.removeprefix("exec: "))


def _exec_inherits(scene: Scene) -> bool:
    file = scene.get("exec.process")
    if file is None or not _as_first_process(scene):
        return False
    if scene.matches("exec: limit .*"):
        name = LIMIT_NAMES.get(scene.difference.key.removeprefix("exec: limit "))
        return all(limit["type"] != name for limit in file.get("rlimits", []))
    return scene.matches("exec: process NoNewPrivs", "1") and "noNewPrivileges" not in file


def _exec_applies(scene: Scene) -> bool:
    umask, score = scene.get("exec.process.user.umask"), scene.get("exec.process.oomScoreAdj")
    return (umask is not None and scene.matches("exec: process Umask", f"{umask:04o}")) or (
        score is not None and scene.matches("exec: process oom_score_adj", str(score))
    )


def _no_env(scene: Scene) -> bool:
    file = scene.get("exec.process")
    return file is not None and "env" not in file and scene.matches("exec: variable HOME", theirs="absent")


ROWS: Rules = {
    "`poststart` hooks": _poststart,
    "A failing `poststop` hook": _poststop_fails,
    "A hook's state": lambda scene: scene.matches(r"hook \w+ state rootfs", theirs="absent"),
    "An `exec` process file with no `rlimits` or `noNewPrivileges`": _exec_inherits,
    "An `exec` process file with a `umask` or `oomScoreAdj`": _exec_applies,
    "A process with no `env`": _no_env,
    "Rootless `additionalGids` that are not mapped": lambda scene: scene.matches(
        "create", r".*additionalGids: \d+ is not mapped.*", ONLY_CRUN
    ),
    "A terminal in the foreground": lambda scene: scene.matches(
        "(exec: )?terminal modes", "2400 5 105073", "2400 1 105073"
    ),
    "Reopening a pipe as `/dev/stdout`": lambda scene: scene.matches("(exec: )?reopen output", "ok", "EACCES"),
}
