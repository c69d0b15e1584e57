# cleat sandbox: its standard streams, as real callers set them up.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

# Runs a Python script as the caller. In it, box is the command line up to the options.
from_python() {
	capture "${RUN_AS[@]}" /usr/bin/python3 -c 'import fcntl, os, select, signal, socket, sys, tempfile, time
from subprocess import *
box = sys.argv[1:]
'"$1" "$CLEAT" --root "$STATE" sandbox
	assert_success
}

one_way() {
	from_python 'def pipe(): return os.pipe()
def sockets(): return [end.detach() for end in socket.socketpair()]
def twice(fd): return fd, os.open(f"/proc/self/fd/{fd}", os.O_RDWR)
def file(): return twice(tempfile.mkstemp(dir="'"$DIR"'")[0])
def memfd(): return twice(os.memfd_create("input"))
turn = """import os
for fd, how, act in (0, os.O_WRONLY | os.O_APPEND, lambda fd: os.write(fd, b"forged")), (1, os.O_RDONLY, lambda fd: os.read(fd, 9)):
    os.set_blocking(fd, False)
    for way in lambda: fd, lambda: os.open(f"/proc/self/fd/{fd}", how | os.O_NONBLOCK):
        try: act(way())
        except OSError: pass"""
for kind in pipe, sockets, file, memfd:
    (given, feed), (drain, taken) = kind(), kind()
    os.write(feed, b"in"); os.write(taken, b"out")
    run(box + ["python3", "-c", turn], stdin=given, stdout=taken, check=True)
    blocking = os.get_blocking(given) and os.get_blocking(taken)
    os.set_blocking(drain, False); os.set_blocking(feed, False)
    sent_back = kind == sockets and bool(select.select([feed], [], [], 0)[0])
    print(blocking, os.read(given, 99).decode(), os.read(drain, 99).decode(), sent_back)'
	assert_output 'True in out False'{,,,}
}

@test "sandbox: input can only be read and output only written, and the caller's flags stay" {
	require tool python3
	for_both one_way
}

terminal_one_way() {
	from_python 'master, slave = os.openpty()
run(box + ["python3", "-c", "import os; os.set_blocking(0, False); print(os.isatty(0), flush=True); os.write(0, b\"x\")"], stdin=slave)
print(os.get_blocking(slave), select.select([master], [], [], 0)[0])'
	assert_output True 'True []'
}

@test "sandbox: a terminal as input stays a terminal, and can only be read" {
	require tool python3
	for_both terminal_one_way
}

unread_input() {
	seq 3000 >"$DIR/list"
	local script='"$@" true; "$@" head -c 5000 | wc -c; "$@" sh -c "read -r _; exec <&-"; head -n 1'
	capture "${RUN_AS[@]}" sh -c "$script" - "$CLEAT" --root "$STATE" sandbox <"$DIR/list"
	assert_output 5000 1223
	capture "${RUN_AS[@]}" sh -c "$script" - "$CLEAT" --root "$STATE" sandbox < <(cat "$DIR/list")
	assert_output 5000 1223
	from_python 'ours, theirs = socket.socketpair(); ours.send(b"abc")
run(box + ["head", "-c1"], stdin=theirs); print(theirs.recv(9).decode())
data = os.urandom(3 << 20)
print(run(box + ["cat"], input=data, stdout=PIPE).stdout == data)'
	assert_output abc True
}

@test "sandbox: input that the command has not read stays for the next reader" {
	require tool python3
	for_both unread_input
}

closing() {
	from_python 'def is_closed(end):
    watch = select.poll(); watch.register(end, 0); return bool(watch.poll(30000))
for script, end in ("exec >&-", "stdout"), ("exec <&-", "stdin"):
    child = Popen(box + ["sh", "-c", script + "; exec sleep 7010"], stdin=PIPE, stdout=PIPE)
    print(is_closed(getattr(child, end)), child.poll())
    child.terminate(); child.wait()
child = Popen(box + ["python3", "-c", "import select; p = select.poll(); p.register(1, 0); p.poll()"], stdout=PIPE)
child.stdout.close(); print(child.wait(60))'
	assert_output 'True None' 'True None' 0
}

@test "sandbox: when one end closes a stream, the other learns of it while both still run" {
	require tool python3
	for_both closing
}

from_node() {
	capture "${RUN_AS[@]}" node -e 'const [cleat, ...args] = process.argv.slice(1)
const ran = require("child_process").spawnSync(cleat, args, { input: "in", encoding: "utf8" })
console.log(ran.status, ran.stdout, ran.stderr)' \
		"$CLEAT" --root "$STATE" sandbox -- sh -c 'cat /dev/stdin >/dev/stdout; printf err >/dev/stderr'
	assert_output '0 in err'
}

@test "sandbox: under Node.js, whose streams are sockets, /dev/stderr and the like can be opened" {
	require tool node
	for_both from_node
}

dialogue() {
	local answer
	coproc cleat sandbox -- sh -c 'while read -r n; do echo $((n * 2)); echo "$n" >&2; done' 2>&1 3>&-
	local pid=$COPROC_PID input=${COPROC[1]}
	for n in 1 2 3; do
		echo "$n" >&"$input"
		read -rt 60 answer <&"${COPROC[0]}" && assert_equal "$answer" $((n * 2))
		read -rt 60 answer <&"${COPROC[0]}" && assert_equal "$answer" "$n"
	done
	exec {input}>&-
	wait "$pid"
	assert_equal "$answer" 3
}

@test "sandbox: a coprocess answers line by line, with output and error in order" {
	for_both dialogue
}

terminal_output_lost() {
	from_python 'ran = run(box + ["--tty", "echo", "a"], stdin=DEVNULL, stdout=open("/dev/full", "w"))
print(ran.returncode)
for script in "exec yes", "trap \"\" PIPE; exec yes":
    child = Popen(box + ["--tty", "--timeout", "20s", "sh", "-c", script], stdin=DEVNULL, stdout=PIPE)
    child.stdout.read(1); child.stdout.close(); print(child.wait())'
	assert_output 125 141 137
	assert_stderr_has "cannot pass on" "no space left"
}

@test "sandbox: with --tty too, a full disk is an error and a reader that has gone ends the command" {
	require tool python3
	for_both terminal_output_lost
}

slow_reader() {
	# The reader would need a quarter of a minute for what the pipes hold.
	from_python 'for command in ["yes"], ["head", "-c", "70000", "/dev/zero"]:
    child = Popen(box + ["--timeout", "1s", "--output-limit", "1G"] + command, stdout=PIPE, pipesize=4096)
    taken = 0
    while child.poll() is None: taken += len(os.read(child.stdout.fileno(), 4096)); time.sleep(.8)
    print(child.returncode, taken < 60000)
child = Popen(box + ["yes"], stdout=PIPE)
child.stdout.read(1); time.sleep(.2); child.terminate(); print(child.wait(60))'
	assert_output '124 True' '124 True' 143
}

@test "sandbox: a slow reader holds cleat up neither past --timeout nor after SIGTERM" {
	require tool python3
	for_both slow_reader
}
