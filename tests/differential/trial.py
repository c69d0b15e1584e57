"""Takes one case through one runtime's commands, on a machine of its own, and gathers the facts."""

import copy
import json
import os
import select
import signal
import socket
import subprocess
import tempfile
import termios
import time
import traceback
from contextlib import suppress
from pathlib import Path

import kernel
import machine
import mounts
import observe
from case import USER, WITNESS, Facts, Json

ID = "box"
PATIENCE = 120  # seconds; only a runtime that hangs takes that long, even under emulation
FILES = "/run/user"

# The value of a step's fact starts with this if the runtime refused. The rest is its message.
FAILED = "failed: "


class Stopped(Exception):
    """A step has failed, and the later ones have nothing to work on."""


def _probes(config: Json) -> list[str]:
    linux = config.get("linux", {})
    points = [mount.get("destination", "/") for mount in config.get("mounts", [])]
    paths = ["/", "/tmp", "/data", *points, *linux.get("maskedPaths", []), *linux.get("readonlyPaths", [])]
    paths += [device.get("path", "/") for device in linux.get("devices", [])]
    paths += [f"{point}/{name}" for point in points for name in ("file", "sub/file")]
    sysctls = [f"text:/proc/sys/{name.replace('.', '/')}" for name in linux.get("sysctl", {})]
    fixed = ["entries:/dev", "entries:/nodes", "access:/dev/ptmx", "touch:/dev/null", "mknod:/tmp/node"]
    return [f"path:{path}" for path in dict.fromkeys(paths)] + sysctls + fixed + ["text:/proc/self/cgroup"]


def _read_witness(fd: int, launcher: subprocess.Popen[bytes]) -> Facts | None:
    """None if the output ends early."""
    text = b""
    deadline = time.monotonic() + PATIENCE
    while not text.replace(b"\r", b"").endswith(b"\nend\n"):
        if not select.select([fd], [], [], 0.1)[0]:
            if time.monotonic() > deadline or launcher.poll():
                return None
            continue
        try:
            chunk = os.read(fd, 65536)
        except OSError:  # a terminal whose other side is closed
            return None
        if not chunk:
            return None
        text += chunk
    lines = text.decode(errors="replace").replace("\r", "").splitlines()
    return dict(line.split("\t", 1) for line in lines if "\t" in line)


class Trial:
    def __init__(self, case: Json, runtime: str) -> None:
        self.case = case
        self.runtime = runtime
        self.config = copy.deepcopy(case["config"])
        self.user = USER if case.get("caller") == "user" else None
        self.facts: Facts = {}
        self.pid: int | None = None

    def note(self, prefix: str, facts: Facts) -> None:
        self.facts |= {prefix + key: value for key, value in facts.items()}

    def spawn(self, step: str, words: list[str], stdin: int, stdout: int) -> subprocess.Popen[bytes]:
        environment = {"PATH": "/usr/sbin:/usr/bin", "XDG_RUNTIME_DIR": FILES, "CALLER": "1"}
        with open(f"{FILES}/{step}.errors", "wb") as errors:
            os.fchown(errors.fileno(), self.user or 0, self.user or 0)
            return subprocess.Popen(
                [self.runtime, "--root", machine.STATE, *words],
                stdin=stdin,
                stdout=stdout,
                stderr=errors,
                env=environment,
                user=self.user,
                group=self.user,
                extra_groups=None if self.user is None else [],
            )

    def refusal(self, step: str) -> str:
        return FAILED + " ".join(Path(f"{FILES}/{step}.errors").read_text(errors="replace").split())

    def command(self, step: str, *words: str) -> str | None:
        """Runs a command that starts no process of the container. Returns its output, or None if it fails."""
        command = self.spawn(step, list(words), subprocess.DEVNULL, subprocess.PIPE)
        output = command.communicate(timeout=PATIENCE)[0].decode()
        self.facts[step] = self.refusal(step) if command.returncode else "ok"
        return None if command.returncode else output

    def launch(
        self, step: str, words: list[str], terminal: bool, detached: bool
    ) -> tuple[subprocess.Popen[bytes], int]:
        """Runs a command that does start one. Also returns the descriptor that the process writes to."""
        words = [words[0], "--pid-file", f"{FILES}/{step}.pid", *words[1:]]
        with socket.socket(socket.AF_UNIX) as listener:
            if terminal and detached:
                listener.bind(f"{FILES}/{step}.sock")
                os.chmod(f"{FILES}/{step}.sock", 0o666)
                listener.listen()
                listener.settimeout(PATIENCE)
                words[1:1] = ["--console-socket", f"{FILES}/{step}.sock"]
            output, theirs = os.openpty() if terminal and not detached else os.pipe()
            source = theirs if os.isatty(theirs) else os.pipe()[0]
            if os.isatty(theirs):
                termios.tcsetwinsize(theirs, (30, 100))
            for stream in (source, theirs):
                os.fchown(stream, self.user or 0, self.user or 0)
            launcher = self.spawn(step, words, source, theirs)
            os.close(theirs)
            if detached and launcher.wait(PATIENCE):
                self.facts[step] = self.refusal(step)
                raise Stopped
            if terminal and detached:
                output = socket.recv_fds(listener.accept()[0], 4096, 1)[1][0]
        return launcher, output

    def meet(self, step: str, prefix: str, launcher: subprocess.Popen[bytes], output: int) -> int:
        """Takes the witness's facts, and returns its pid."""
        facts = _read_witness(output, launcher)
        if facts is None:
            self.facts[f"{step} status"] = str(launcher.wait(PATIENCE))
            self.facts[step] = self.refusal(step)
            raise Stopped
        self.facts[step] = "ok"
        if launcher.poll() is None:  # In the foreground, runc sets the size while the program already runs.
            facts.pop("terminal size", None)
        self.note(prefix, facts)
        # In the foreground, runc writes the file after the program has started.
        pid_file = Path(f"{FILES}/{step}.pid")
        while not pid_file.exists():
            if launcher.poll() is not None:
                self.facts[step] = self.refusal(step)
                raise Stopped
            time.sleep(0.002)
        return int(pid_file.read_text())

    def start(self) -> subprocess.Popen[bytes]:
        process = self.config["process"]
        process["args"] += _probes(self.config)
        Path("config.json").write_text(json.dumps(self.config))
        detached = not self.case.get("foreground")
        step = "create" if detached else "run"
        words = [step, *self.case.get("flags", []), ID]
        launcher, output = self.launch(step, words, process.get("terminal", False), detached)
        if detached:
            self.facts["create"] = "ok"
            self.pid = int(Path(f"{FILES}/create.pid").read_text())
            self.facts["hooks before start"] = observe.hooks_so_far()
            if self.command("start", "start", ID) is None:
                raise Stopped
        self.pid = self.meet(step, "", launcher, output)
        return launcher

    def execute(self, request: Json, init: int) -> None:
        args = [WITNESS, request.get("ending", "0"), "entries:/nodes", "path:/data"]
        flags = [word for flag in request.get("flags", []) for word in flag.split(" ")]
        terminal = "--tty" in flags or request.get("process", {}).get("terminal", False)
        if "process" in request:
            Path(f"{FILES}/process.json").write_text(json.dumps({"cwd": "/", **request["process"], "args": args}))
            words = ["exec", *flags, "--process", f"{FILES}/process.json", ID]
        else:
            words = ["exec", *flags, ID, *args]
        detached = "--detach" in flags
        with suppress(Stopped):
            launcher, output = self.launch("exec", words, terminal, detached)
            pid = self.meet("exec", "exec: ", launcher, output)
            self.note("exec: ", observe.process(pid, init))
            self.facts["exec: exit status"] = self.end(pid, None if detached else launcher)

    def end(self, pid: int, launcher: subprocess.Popen[bytes] | None, kill: str | None = None) -> str:
        if not kill or self.command("kill", "kill", ID, kill) is None:
            os.kill(pid, signal.SIGUSR1)
        if launcher:
            return str(launcher.wait(PATIENCE))
        return str(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

    def live(self) -> None:
        launcher = self.start()
        assert self.pid
        self.facts |= observe.process(self.pid) | observe.cgroup_files(self.pid)
        self.facts |= mounts.of_container(self.pid) | mounts.of_host("while it runs")
        if "update" in self.case:
            Path(f"{FILES}/resources.json").write_text(json.dumps(self.case["update"]))
            if self.command("update", "update", "--resources", f"{FILES}/resources.json", ID) is not None:
                self.note("update: ", observe.cgroup_files(self.pid))
        if "exec" in self.case:
            self.execute(self.case["exec"], self.pid)
        for number, name in enumerate(self.case.get("commands", [])):
            output = self.command(f"{name} {number}", name, ID)
            if name == "state" and output:
                self.facts |= observe.state(output, self.pid, f"state {number}:")
        self.facts |= mounts.try_propagation(self.pid, self.config)
        foreground = self.case.get("foreground")
        self.facts["exit status"] = self.end(self.pid, launcher if foreground else None, self.case.get("kill"))
        if not foreground:
            self.command("delete", "delete", ID)

    def run(self) -> Facts:
        before = set(observe.cgroups())
        try:
            self.live()
        except Stopped:
            self.command("delete", "delete", "--force", ID)
        # Parents may stay or go: an engine owns them.
        name = os.path.basename(self.config.get("linux", {}).get("cgroupsPath", ID))
        left = [path for path in set(observe.cgroups()) - before if os.path.basename(path) == name]
        self.facts["left cgroups"] = " ".join(sorted(left))
        self.facts["left state"] = str(os.path.exists(f"{machine.STATE}/{ID}"))
        return self.facts | observe.hooks(self.pid) | observe.host_files() | mounts.of_host("at the end")


def _time_out(number: int, frame: object) -> None:
    raise TimeoutError("the trial takes too long")


def _in_new_machine(case: Json, runtime: str, programs: machine.Programs) -> Facts:
    with open("/proc/self/ns/pid") as own, tempfile.TemporaryDirectory() as top:
        read_end, write_end = os.pipe()
        kernel.unshare("pid")
        if (pid := os.fork()) == 0:
            try:
                signal.signal(signal.SIGALRM, _time_out)
                signal.alarm(3 * PATIENCE)
                machine.build(case, programs, top)
                facts = Trial(case, runtime).run()
            except BaseException:
                facts = {"trial": traceback.format_exc()}
            with open(write_end, "w") as pipe:
                json.dump(facts, pipe)
            os._exit(0)
        kernel.setns(own.fileno())
        os.close(write_end)
        with open(read_end) as pipe:
            text = pipe.read()
        os.waitpid(pid, 0)
    return dict(json.loads(text))


def run(case: Json, runtime: str, programs: machine.Programs) -> Facts:
    """The fact "trial" is there only if the suite itself went wrong, or a command hung."""
    before = set(observe.cgroups())
    facts = _in_new_machine(case, runtime, programs)
    for folder in observe.cgroups():
        if folder not in before:
            os.rmdir(folder)
    return facts
