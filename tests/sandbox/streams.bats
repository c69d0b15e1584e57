# cleat sandbox: its streams, descriptors and signals, as real callers set them up.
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

unread_bulk_input() {
	from_python 'import threading
data = os.urandom(3 << 20)
def sockets(): return [end.detach() for end in socket.socketpair()]
def send(fd):
    with open(fd, "wb") as file: file.write(data)
reader = """import fcntl, os, sys, time
def take(total, size):
    while total: piece = os.read(0, min(total, size)); total -= len(piece); sys.stdout.buffer.write(piece)
take(2000000, 1 << 20); take(100, 100); time.sleep(.1); take(200000, 1000)
fcntl.fcntl(0, fcntl.F_SETPIPE_SZ, 1 << 20); take(50001, 7000); time.sleep(.1)"""
for kind in os.pipe, sockets:
    given, feed = kind()
    threading.Thread(target=send, args=[feed], daemon=True).start()
    taken = check_output(box + ["--timeout", "100s", "python3", "-c", reader], stdin=given)
    print(len(taken), taken + open(given, "rb").read() == data)'
	assert_output '2250101 True' '2250101 True'
}

@test "sandbox: not a byte of bulk input is lost, however the command reads and sizes its pipe" {
	require tool python3
	for_both unread_bulk_input
}

bulk_both_ways() {
	from_python 'import threading
data = os.urandom(40 << 20)
def send(file):
    with file:
        for start in range(0, len(data), 7_000_001):
            try: file.write(data[start:start + 7_000_001])
            except BrokenPipeError: return
            time.sleep(.02)
for limit in len(data), 9_000_001:
    child = Popen(box + ["--timeout", "100s", "--output-limit", str(limit), "cat"], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    threading.Thread(target=send, args=[child.stdin], daemon=True).start()
    taken = child.stdout.read(5 << 20); time.sleep(.1); taken += child.stdout.read()
    print(taken == data[:limit], child.wait() == 0)
child = Popen(box + ["--timeout", "100s", "cat", "/dev/zero"], stdout=PIPE)
child.stdout.read(10 << 20); child.stdout.close(); print(child.wait(), flush=True); os._exit(0)'
	assert_output 'True True' 'True False' 141
}

@test "sandbox: bulk data that comes in bursts arrives whole, stops at the output limit, and ends with its reader" {
	require tool python3
	for_both bulk_both_ways
}

pipe_sizes() {
	from_python 'writer = """import fcntl, sys
fcntl.fcntl(1, fcntl.F_SETPIPE_SZ, 1 << 20); sys.stdout.buffer.write(bytes(8 << 20)); sys.stdout.flush()
print(fcntl.fcntl(1, fcntl.F_GETPIPE_SZ), file=sys.stderr)"""
child = Popen(box + ["--timeout", "100s", "python3", "-c", writer], stdout=PIPE, stderr=PIPE)
print(len(child.stdout.read()), fcntl.fcntl(child.stdout, fcntl.F_GETPIPE_SZ), int(child.stderr.read()), child.wait())'
	assert_output '8388608 524288 1048576 0'
}

@test "sandbox: bulk output enlarges the caller's pipe, and leaves a command's larger one as it is" {
	require tool python3
	for_both pipe_sizes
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

@test "sandbox: SIGTERM ends the wait for a report's reader that stalls" {
	require tool python3
	from_python 'drain, full = os.pipe(); os.write(full, bytes(fcntl.fcntl(full, fcntl.F_GETPIPE_SZ)))
child = Popen(box + ["--report", f"/dev/fd/{full}", "echo"], pass_fds=[full], stdout=PIPE)
child.stdout.readline()
for attempt in range(300):
    if child.poll() is None: child.terminate(); time.sleep(.1)
child.kill(); print(child.wait())'
	assert_output 125
	assert_stderr_has "--report" "cannot write"
}

passed_descriptors() {
	echo filed >"$DIR/file"
	echo '{"passFd": [9]}' >"$DIR/policy"
	box --policy "$DIR/policy" --pass-fd 7 --pass-fd 7 -- sh -c 'cat /dev/fd/7 /dev/fd/9; cd /proc/self/fd; echo *' \
		7<"$DIR/file" 8<"$DIR/file" 9< <(echo piped)
	assert_output filed piped '0 1 2 3 7 9'

	from_python 'given, feed = os.pipe(); drain, taken = os.pipe(); leak_end, leak = os.pipe(); ours, theirs = socket.socketpair()
os.write(feed, b"a"); fds = given, taken, theirs.fileno()
script = """exec 2>&-; head -c1 <&$1 >&$2; echo forged >/dev/fd/$1; test -S /dev/fd/$3 && echo socket >&$3
eval "exec $2>&- $3>&-"; exec sleep 7011"""
child = Popen(box + [f"--pass-fd={fd}" for fd in fds] + ["--timeout=60s", "--output-limit=0", "bash", "-c", script, "-", *map(str, fds)],
    pass_fds=fds + (leak,))
os.close(taken); os.close(leak); theirs.close()
print(open(drain).read(), ours.makefile().read().strip(), os.read(leak_end, 1), child.poll())
child.terminate(); child.wait(); os.close(feed); print("forged" in open(given).read())
drain, taken = os.pipe()
child = Popen(box + ["--pass-fd", str(taken), "sh", "-c", f"head -c 300000 /dev/zero >/dev/fd/{taken}"], pass_fds=[taken])
os.close(taken); print(len(open(drain).read()), child.wait())'
	assert_output "a socket b'' None" False '300000 0'
}

@test "sandbox: --pass-fd passes the named descriptors alone, and a pipe one way only" {
	require tool python3
	for_both passed_descriptors
}

@test "sandbox: --pass-fd refuses what is closed, standard, the report, or a way out" {
	require tool python3
	local fd
	# The low numbers are cleat's own by then.
	for fd in 3 4 5 77; do
		judged --pass-fd "$fd" -- echo ran 3>&- 4>&- 5>&-
		assert_error "--pass-fd: descriptor $fd is not open"
		assert_report '.error.path == "passFd"'
	done
	box --pass-fd 2 -- echo ran
	assert_error "always gets 0 to 2"
	box --pass-fd 7 -- echo ran 7</
	assert_error "is a folder"
	box --report /dev/fd/7 --pass-fd 7 -- echo ran 7>"$WORK/report"
	assert_error "leads to the report"
	judged --pass-fd 7 -- echo ran 7>>"$WORK/report"
	assert_error "leads to the report"
	from_python 'fd = os.open("/etc/passwd", os.O_PATH)
print(run(box + ["--pass-fd", str(fd), "true"], pass_fds=[fd]).returncode)'
	assert_output 125
	assert_stderr_has O_PATH
}

kill_after() {
	background cleat sandbox --kill-after 0.3s --report "$DIR/report" -- sh -c '
		trap "" TERM; echo ready; exec sleep 7012' >"$DIR/out"
	wait_output ready "$DIR/out"
	kill -TERM $!
	wait_exit $!
	assert_status 137
	jq -e '.outcome == "signaled" and .signal == 9 and .wallSeconds >= 0.3' "$DIR/report"
}

@test "sandbox: with --kill-after, one SIGTERM ends a command that ignores it" {
	for_both kill_after
}

parent_dies() {
	# The thread that starts cleat ends long before its process does.
	from_python 'import threading
def start():
    global child
    child = Popen(box + ["--die-with-parent", "--report", "'"$DIR"'/report", "sh", "-c", "echo; read -r _; echo alive; exec sleep 7013"],
        stdin=PIPE, stdout=PIPE)
    child.stdout.readline()
thread = threading.Thread(target=start); thread.start(); thread.join(); time.sleep(.2)
child.stdin.close(); print(child.stdout.readline().decode().strip())'
	assert_output alive
	wait_output '"signal":9' "$DIR/report"
	no_process_runs 'sleep 7013'
	assert_equal "$(cleat list -q)" ''

	from_python 'os.setsid(); parent = os.getpid()
if os.fork() == 0:
    while os.getppid() == parent: time.sleep(.01)
    os.execv(box[0], box + ["--die-with-parent", "--report", "'"$DIR"'/late", "true"])'
	wait_output '"code":"interrupted"' "$DIR/late"
}

@test "sandbox: --die-with-parent follows the parent process, not its thread, and minds one that is gone" {
	require tool python3
	for_both parent_dies
}

joining() {
	background cleat sandbox --output-limit 200 -- sh -c 'echo ready >/tmp/mark; cat /tmp/mark; exec sleep 7014' >"$DIR/out"
	local keeper=$! id
	wait_output ready "$DIR/out"
	id=$(cleat list -q)
	run_cleat exec "$id" sh -c 'exec 2>&-; cat /tmp/mark; grep -E "^(CapPrm|NoNewPrivs|Seccomp:)" /proc/self/status | tr -d "\t0\n"
		echo; for part in environ mem maps exe fd/3 root/tmp/mark; do (: </proc/1/$part) && echo "reached $part"; done; true'
	assert_output ready CapPrm:NoNewPrivs:1Seccomp:2
	run_cleat exec "$id" sh -c 'yes abc | head -c 100000'
	assert_status 137
	assert_equal "${#lines[@]}" 50
	run_cleat exec --detach "$id" true
	assert_error "--detach" /dev/null
	cleat exec --detach "$id" touch /tmp/detached </dev/null &>/dev/null
	wait_for cleat exec "$id" test -e /tmp/detached
	kill "$keeper"
	wait_exit "$keeper"
	assert_status 143
}

@test "sandbox: exec joins it behind the same walls, and within the output limit" {
	for_both joining
}

detached_joining() {
	background cleat sandbox -- sh -c 'echo ready; exec sleep 7015' >"$DIR/out"
	local keeper=$!
	wait_output ready "$DIR/out"
	cleat exec --detach "$(cleat list -q)" echo joined >"$DIR/joined" 2>"$DIR/warning"
	wait_output joined "$DIR/joined"
	file_has "$DIR/warning" "your streams themselves"
	kill "$keeper"
	wait_exit "$keeper"
}

@test "sandbox: with no output limit, exec --detach passes the caller's streams on, and warns" {
	for_both detached_joining
}

init_files() {
	# timerslack_ns has a mode that lets anyone write, but the kernel asks for CAP_SYS_NICE.
	box -- sh -c 'find /proc/1/* /proc/1/task/1/* -prune -type f -writable ! -name timerslack_ns
		(echo 1000 >/proc/1/oom_score_adj) 2>/dev/null || echo refused'
	assert_output refused
}

@test "sandbox: the command can write none of init's files in /proc" {
	for_both init_files
}

@test "run.cleat.relay-files relays only output to a file, and leaves exec alone" {
	config '.annotations = {"run.cleat.relay-files": "true"}'
	set_script 'test -f /proc/self/fd/0; test -p /proc/self/fd/1; test -c /proc/self/fd/2; echo ready; exec sleep 7016'
	config_apply
	background sh -c 'exec "$@" <config.json 2>/dev/zero' - "$CLEAT" --root "$STATE" run "$ID" >"$WORK/out"
	wait_output ready "$WORK/out"
	run_cleat exec "$ID" test -f /proc/self/fd/1
	assert_success
	run_cleat exec --detach "$ID" true
	assert_success
	assert_equal "$stderr" ''
}
