"""Usage: crossing.py kept|one-off COMMAND... BACKEND

COMMAND is `cleat sandbox`. This checks in depth what has to cross a guest's wall just as it passes
into namespaces. It needs a network namespace of its own, and prints nothing unless something is wrong.
"""

import fcntl
import json
import os
import pty
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
import traceback
from pathlib import Path
from subprocess import DEVNULL, PIPE

MODE, *SANDBOX, BACKEND = sys.argv[1:]
PATIENCE = float(os.environ.get("WAIT_SECONDS", 90))
NOISE = os.urandom(3 << 20)
OUTSIDE, PUBLISHED, INSIDE, UNSERVED = 5432, 8080, 3000, 8081


def expect(actual, expected):
    assert actual == expected, f"expected {expected!r:.200}, not {actual!r:.200}"


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def command(script, *options, shell="sh"):
    return [
        *SANDBOX,
        *(["--in", "dev"] if MODE == "kept" else ["--backend", BACKEND]),
        *options,
        "--",
        shell,
        "-c",
        script,
    ]


def run(script, *options, shell="sh", **streams):
    if "input" not in streams:
        streams.setdefault("stdin", DEVNULL)
    return subprocess.run(command(script, *options, shell=shell), stdout=PIPE, timeout=PATIENCE, check=False, **streams)


def runs(name):
    return name.encode() in run("cat /proc/[0-9]*/comm 2>/dev/null").stdout.split()


class Screen:
    """A command with --tty, whose caller has a terminal too."""

    def __init__(self, script):
        self.seen = b""
        self.pid, self.master = pty.fork()
        if not self.pid:
            os.execvp(SANDBOX[0], command(script, "--tty", shell="bash"))

    def until(self, text):
        while text not in self.seen:
            assert select.select([self.master], [], [], PATIENCE)[0], f"no {text} in {self.seen}"
            self.seen += os.read(self.master, 4096)
        self.seen = self.seen.partition(text)[2]

    def type(self, keys):
        os.write(self.master, keys)

    def status(self):
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def read_all(connection):
    with connection, connection.makefile("rb") as reader:
        return reader.read()


def kept_input_that_is_not_read_stays_with_the_caller():
    Path("lines").write_text("one\ntwo\nthree\n")
    with open("lines", "rb", buffering=0) as lines:
        run("true", stdin=lines)
        expect(run('read -r line; echo "$line"', stdin=lines).stdout, b"one\n")
        expect(lines.read(), b"two\nthree\n")


def kept_a_dialogue_goes_line_by_line():
    with subprocess.Popen(command("cat"), stdin=PIPE, stdout=PIPE, bufsize=0) as cat:
        for number in range(50):
            cat.stdin.write(b"%d\n" % number)
            expect(cat.stdout.readline(), b"%d\n" % number)


def kept_long_arguments_arrive():
    words = [str(digit) * 100_000 for digit in range(5)]
    expect(subprocess.check_output([*command('printf %s "$@"'), "sh", *words], stdin=DEVNULL).decode(), "".join(words))


def kept_a_timeout_ends_a_command_whose_reader_has_stalled():
    with subprocess.Popen(command("yes", "--timeout", "1s"), stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as flood:
        expect(flood.wait(PATIENCE), 124)
    expect(run("true").returncode, 0)


def kept_a_flood_in_the_background_does_not_delay_the_end():
    result = run("echo first; (exec yes >&2) & echo $! >/tmp/flood; echo last", stderr=DEVNULL)
    expect((result.returncode, result.stdout), (0, b"first\nlast\n"))
    expect(run("kill $(cat /tmp/flood)").returncode, 0)


def kept_a_tree_that_keeps_forking_away_is_killed():
    script = "echo '(sleep 0.05; setsid sh /tmp/hop &) & exec sleep 1000' >/tmp/hop; exec sh /tmp/hop"
    expect(run(script, "--timeout", "1s", stderr=DEVNULL).returncode, 124)
    assert not runs("sleep")


def kept_commands_cannot_end_or_read_pid_1():
    script = "kill -KILL 1; kill -STOP 1; kill -TERM 1; head -c 1 /proc/1/mem; readlink /proc/1/fd/*; echo alive"
    expect(run(script, stderr=DEVNULL).stdout, b"alive\n")
    expect(run("true").returncode, 0)


def kept_a_terminal_passes_all_output():
    expect(run("seq 30000", "--tty").stdout, b"".join(b"%d\n" % (n + 1) for n in range(30000)))
    result = run("yes", "--tty", "--output-limit", "1000", stderr=DEVNULL)
    expect((result.returncode, len(result.stdout)), (137, 1000))


def kept_a_terminal_passes_the_end_of_input():
    if BACKEND != "gvisor":  # Debian 12's has no end of file on a terminal.
        assert run("wc -c", "--tty", input=b"no newline").stdout.endswith(b"10\n")


def kept_a_terminal_tells_of_a_new_size():
    screen = Screen("trap 'stty size; exit 7' WINCH; echo ready; while :; do sleep 0.1; done")
    screen.until(b"ready\r\n")
    fcntl.ioctl(screen.master, termios.TIOCSWINSZ, struct.pack("4H", 50, 132, 0, 0))
    screen.until(b"50 132")
    expect(screen.status(), 7)


def kept_ctrl_z_does_not_leave_the_program_stopped():
    screen = Screen("echo ready; read -r line; exit $line")
    screen.until(b"ready")
    screen.type(b"\x1a")
    screen.type(b"5\r")
    expect(screen.status(), 5)


def kept_a_shell_controls_its_jobs():
    screen = Screen("PS1='prompt> ' exec bash --norc -i")
    screen.until(b"prompt> ")
    screen.type(b"sh -c 'echo $((6 * 7)); exec sleep 1000'\r")
    screen.until(b"42")
    screen.type(b"\x03")
    screen.until(b"prompt> ")
    screen.type(b"exit\r")
    expect(screen.status(), 130)


def kept_a_background_process_outlives_a_command_with_a_terminal():
    run("sleep 1000 & echo $! >/tmp/sleeper", "--tty")
    wait_for(lambda: runs("sleep"))
    run("kill $(cat /tmp/sleeper)")
    wait_for(lambda: not runs("sleep"))


def kept_the_doctor_knows_which_command_asks():
    with subprocess.Popen(command("echo; cat", "--timeout", "777s"), stdin=PIPE, stdout=PIPE) as other:
        other.stdout.readline()
        limits = json.loads(run("/run/cleat/doctor --json", "--timeout", "555s").stdout)["limits"]
    expect(limits["command"]["timeoutSeconds"]["limit"], 555)


def kept_ports_carry_much_data_both_ways():
    relay = f"""exec python3 -c '
import socket
server = socket.create_server(("::1", {INSIDE}), family=socket.AF_INET6)
print(flush=True)
visitor = server.accept()[0]
host = socket.create_connection(("127.0.0.1", {OUTSIDE}))
for source, sink in (visitor, host), (host, visitor):
    sink.sendall(source.makefile("rb").read())
    sink.shutdown(socket.SHUT_WR)'"""
    with socket.create_server(("127.0.0.1", OUTSIDE)) as server:
        with subprocess.Popen(command(relay), stdin=DEVNULL, stdout=PIPE) as inside:
            inside.stdout.readline()
            visitor = socket.create_connection(("127.0.0.1", PUBLISHED))
            visitor.sendall(NOISE)
            visitor.shutdown(socket.SHUT_WR)
            with server.accept()[0] as host:
                expect(read_all(host.dup()), NOISE)
                host.sendall(NOISE[::-1])
            expect(read_all(visitor), NOISE[::-1])
        expect(inside.returncode, 0)


def kept_a_published_port_with_no_server_resets():
    try:
        read_all(socket.create_connection(("127.0.0.1", UNSERVED)))
    except ConnectionResetError:
        return
    raise AssertionError("the connection ended as if it had been served")


def once_passed_descriptors_and_the_last_data_to_a_port_arrive():
    ours, theirs = socket.socketpair()
    Path("given").write_bytes(NOISE)
    ours.sendall(b"question")
    ours.shutdown(socket.SHUT_WR)
    with (
        open("given", "rb") as given,
        open("taken", "wb") as taken,
        socket.create_server(("127.0.0.1", OUTSIDE)) as server,
    ):
        received = []
        receiver = threading.Thread(target=lambda: received.append(read_all(server.accept()[0])), daemon=True)
        receiver.start()
        fds = [theirs.fileno(), given.fileno(), taken.fileno()]
        script = "cat <&{0} >&{0}; cat <&{1} >&{2}; ulimit -n; ".format(*fds)
        script += f"head -c 200000 /dev/zero >/dev/tcp/127.0.0.1/{OUTSIDE}"
        options = [f"--pass-fd={fd}" for fd in fds]
        result = run(script, *options, "--allow", f"localhost:{OUTSIDE}", shell="bash", pass_fds=fds)
        receiver.join(PATIENCE)
    theirs.close()
    expect(result.stdout, subprocess.check_output(["sh", "-c", "ulimit -n"]))
    expect(read_all(ours), b"question")
    expect(Path("taken").read_bytes(), NOISE)
    expect(received, [bytes(200000)])


def once_a_descriptor_that_is_no_stream_is_passed_or_refused_by_name():
    ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
    fd = theirs.fileno()
    result = run(f"echo whole >&{fd}", f"--pass-fd={fd}", shell="bash", pass_fds=[fd], stderr=PIPE)
    if result.returncode:
        expect(result.returncode, 125)
        assert b"--pass-fd" in result.stderr and b"cannot carry" in result.stderr, result.stderr
    else:
        expect(ours.recv(99), b"whole\n")


def give_up(*_):
    raise TimeoutError


def main():
    signal.signal(signal.SIGALRM, give_up)
    if MODE == "kept":
        ports = ["--allow", f"localhost:{OUTSIDE}", f"--publish={PUBLISHED}:{INSIDE}", f"--publish={UNSERVED}:1"]
        subprocess.run([*SANDBOX, "--backend", BACKEND, "--keep", "dev", "--doctor", *ports], stdin=DEVNULL, check=True)
    status = 0
    for name, check in list(globals().items()):
        if name.startswith("kept_" if MODE == "kept" else "once_"):
            signal.alarm(int(2 * PATIENCE))
            try:
                check()
            except Exception:  # noqa: BLE001, as the other checks are still to run
                traceback.print_exc()
                status = 1
    sys.exit(status)


main()
