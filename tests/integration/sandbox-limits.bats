# The limits of cleat sandbox, and the reports on them. Times have lower bounds only: the machine may be busy.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2153,SC2154 # scripts for the sandbox; variables of the harness

load helpers
load sandbox
load judge

# Whatever becomes of the limit under test, a flood ends at this cgroup's. Call it before any flood.
bound_floods() {
	local group=${USER_CGROUP:-/$TEST_NAME-bound} memory=memory.limit_in_bytes
	if [[ -z $USER_CGROUP ]]; then
		cgroup_make "$group"
		cgroup_make "$group/self"
		RUN_AS=(sh -ec 'for dir in $0; do echo 0 >"$dir/cgroup.procs"; done; exec "$@"' "${HIERARCHIES[*]/%/$group/self}")
	fi
	cgroup_v2 && memory=memory.max
	cgroup_dir pids "$group" && echo 200 >"$REPLY/pids.max"
	cgroup_dir memory "$group" && echo 400M >"$REPLY/$memory"
}

time_out() {
	judged --timeout 0.5s -- sh -c 'trap "" TERM; setsid sleep 7001 & while :; do :; done'
	assert_status 124
	assert_report '.outcome == "timeout" and .exitCode == null and .signal == 9 and .wallSeconds >= 0.5 and .cpuSeconds > 0'
	no_process_runs 'sleep 7001'

	# Signals for init, which must not keep it from hearing of the end.
	judged --timeout 0.5s -- sh -c 'for _ in 1 2 3 4; do while :; do kill -34 1; done & done; wait'
	assert_status 124
}

@test "sandbox: --timeout ends the whole tree" {
	for_both time_out
}

freeze_own_cgroup() { # 1|0
	local states=(THAWED FROZEN) REPLY
	cgroup_dir freezer
	if cgroup_v2; then echo "$1" >"$REPLY/cgroup.freeze"; else echo "${states[$1]}" >"$REPLY/freezer.state"; fi
}

@test "sandbox: the time for which cleat is frozen counts towards --timeout" {
	cgroup_v2 || require controller freezer
	local keeper thawed REPLY
	cgroup_make "$CGROUP"
	background cleat sandbox --timeout 6s -- sleep 7020
	keeper=$!
	wait_for pgrep -f '^sleep 7020$'
	cgroup_dir freezer
	echo "$keeper" >"$REPLY/cgroup.procs"
	defer freeze_own_cgroup 0
	freeze_own_cgroup 1
	sleep 6
	freeze_own_cgroup 0
	thawed=$SECONDS
	wait_exit "$keeper"
	assert_status 124
	test $((SECONDS - thawed)) -le 3
}

stalled_output() {
	# Nobody reads this pipe.
	mkfifo "$DIR/stalled"
	status=0
	cleat sandbox --timeout 0.5s --output-limit 1G -- yes 1<>"$DIR/stalled" || status=$?
	assert_status 124
}

@test "sandbox: --timeout holds when the output is stalled" {
	for_both stalled_output
}

@test "sandbox: a write that blocks although poll allowed it does not hold up --timeout" {
	require tool python3
	# This socket polls as writable, yet takes less than one write. Nobody reads it.
	capture python3 -c 'import socket, subprocess, sys
ours, theirs = socket.socketpair()
theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1); theirs.send(b"x")
sys.exit(subprocess.run(sys.argv[1:], stdout=theirs, timeout=60).returncode)' \
		"$CLEAT" --root "$STATE" sandbox --timeout 0.5s --output-limit 1G -- yes
	assert_status 124
}

@test "sandbox: input that is also the output is no way round --output-limit" {
	require tool python3
	capture python3 -c 'import os, socket, subprocess, sys, termios
def session(ours, theirs, end):
    os.write(ours, b"typed\n"); end()
    subprocess.run(sys.argv[1:], stdin=theirs, stdout=theirs, timeout=60)
    os.write(theirs, b"."); seen = b""
    while not seen.endswith(b"."): seen += os.read(ours, 100)
    print(*seen.decode().split())
near, far = socket.socketpair()
session(near.fileno(), far.fileno(), lambda: near.shutdown(socket.SHUT_WR))
master, slave = os.openpty()
modes = termios.tcgetattr(slave); modes[3] &= ~termios.ECHO; termios.tcsetattr(slave, termios.TCSANOW, modes)
session(master, slave, lambda: os.write(master, b"\4"))' \
		"$CLEAT" --root "$STATE" sandbox --output-limit 6 -- sh -c 'exec 2>&-; cat; echo smuggled >&0'
	assert_output 'typed .' 'typed .'
}

cpu_time() {
	bound_floods
	judged --cpu-time 1s --timeout 5m -- sh -c 'for _ in 1 2 3 4; do (while :; do :; done &); done; sleep 7001'
	assert_status 137
	assert_report '.outcome == "cpu-limit" and .cpuSeconds >= 1'
	judged --cpu-time 2s -- sleep 2.1
	assert_report '.outcome == "exited" and .wallSeconds > 2 and .cpuSeconds < 2'
}

@test "sandbox: --cpu-time counts orphans too, and not sleep" {
	require controller memory pids
	for_both cpu_time delegated
}

memory_flood() {
	bound_floods
	# The victim is a child, whose parent would carry on.
	judged --memory 24M -- sh -c 'dd if=/dev/zero of=/dev/null bs=100M count=1; sleep 7001'
	assert_status 137
	assert_report '.outcome == "memory-limit" and .peakMemoryBytes > 16e6 and .peakMemoryBytes < 32e6'
	judged --memory 24M -- sh -c 'head -c 100M /dev/zero >/tmp/file'
	assert_failure
	assert_report '.outcome == "memory-limit"'
	judged --memory 64M -- dd if=/dev/zero of=/dev/null bs=8M count=1
	assert_report '.outcome == "exited" and .exitCode == 0 and .peakMemoryBytes > 8e6'
}

@test "sandbox: --memory ends a flood of memory or of /tmp, and the peak is reported" {
	require controller memory pids
	require kernel 5.19
	for_both memory_flood delegated
}

# Makes the next reader of a file fetch it from disk, and so pay for its cache.
drop_from_cache() {
	[[ $(stat -fc %T "$1") != tmpfs ]] || skip "$1 is not on a disk"
	sync "$1"
	dd if="$1" iflag=nocache count=0 status=none
}

cold_program() {
	local seconds=2
	[[ -z ${TEST_GUEST:-} ]] || seconds=15 # under emulation it takes that much longer to fill the memory
	bound_floods
	cp /usr/bin/python3 "$DIR/python"
	drop_from_cache "$DIR/python"
	judged --ro "$DIR" --memory 32M --open-files 2000 --cpu-time "${seconds}s" -- "$DIR/python" -c 'import socket
held = []
while True:
    held.append(socket.socketpair())
    held[-1][0].send(bytes(56000))'
	assert_status 137
	assert_report '.outcome == "memory-limit"'
}

@test "sandbox: a program that runs out of time with no room for its own code has hit --memory" {
	require controller memory pids
	PATH=/usr/bin require tool python3
	for_both cold_program delegated
}

large_mapping() {
	bound_floods
	head -c 64M /dev/zero >"$DIR/data"
	drop_from_cache "$DIR/data"
	judged --ro "$DIR" --memory 32M --timeout 1s -- python3 -c 'import mmap, sys, zlib
with open(sys.argv[1]) as file: data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
while True: zlib.adler32(data)' "$DIR/data"
	assert_status 124
	assert_report '.outcome == "timeout"'
}

@test "sandbox: a program that pages through a file larger than --memory has not hit it" {
	require controller memory pids
	require tool python3
	for_both large_mapping delegated
}

# Each kind of socket is sent 150 MB that nobody reads, or as much as it takes.
socket_flood() {
	local kind
	bound_floods
	python3 -c 'import socket' # or the sandbox pays for Python's code, and thrashes until its time is up
	for kind in tcp udp unix; do
		judged --memory 32M --open-files 2000 --timeout 2m -- python3 -c 'import socket, sys, time
server, held = socket.create_server(("127.0.0.1", 0)), []
for _ in range(900):
    if sys.argv[1] == "tcp":
        pair = socket.create_connection(server.getsockname()), server.accept()[0]
    elif sys.argv[1] == "udp":
        pair = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
        pair[1].bind(("127.0.0.1", 0))
        pair[0].connect(pair[1].getsockname())
    else:
        pair = socket.socketpair()
    held.append(pair)
    try:
        for _ in range(3): pair[0].send(bytes(56000), socket.MSG_DONTWAIT)
    except OSError: pass
time.sleep(5)' "$kind"
		assert_report '.outcome == "memory-limit"'
	done
}

@test "sandbox: on cgroup v1, --memory counts unread data in sockets" {
	require cgroup v1
	require controller memory pids
	require tool python3
	for_both socket_flood delegated
}

fork_storm() {
	bound_floods
	judged --pids 3 -- sh -c 'for n in 1 2 3 4; do sleep 7001 & echo $n; done'
	assert_output 1 2
	assert_report '.denied[0] | .kind == "limit" and .target == "pids" and .count >= 1'
	judged --pids 20 --timeout 2s -- python3 -c 'import os
while True:
    try: os.fork()
    except OSError: pass'
	assert_report '.outcome == "timeout"'
	no_process_runs 'python3 -c import os.*'
}

@test "sandbox: --pids is exact, and holds a fork storm" {
	require controller memory pids
	require tool python3
	for_both fork_storm delegated
}

output_flood() {
	bound_floods
	judged --output-limit 100001 -- sh -c 'yes a | tr -d "\n" >&2 & yes b | tr -d "\n"'
	assert_status 137
	assert_equal $((${#output} + ${#stderr})) 100001
	assert_report '.outcome == "output-limit"'
	box --output-limit 4 -- echo abc
	assert_success
	box --tty --output-limit 3 -- echo abc </dev/null
	assert_status 137
}

@test "sandbox: output is cut at exactly the limit" {
	require controller memory pids
	for_both output_flood delegated
}

full_tmp() {
	bound_floods
	box -- sh -c 'fallocate -l 1M /tmp/small && ! fallocate -l 257M /tmp/large && ! fallocate -l 257M /dev/shm/large'
	assert_success
	assert_stderr_has "No space left"
}

@test "sandbox: without --memory, /tmp and /dev/shm have a size of their own" {
	require controller memory pids
	for_both full_tmp delegated
}

@test "sandbox: a limit that needs a cgroup is refused where the caller has none" {
	local limit
	use_user
	for limit in --memory=64M --pids=8 --cpu-time=1s; do
		judged "$limit" -- echo ran
		assert_status 125
		assert_error "${limit%=*}: " "delegated"
		assert_equal "$output" ''
	done
	assert_report '.outcome == "error" and .error.kind == "host" and .error.path == "cpuTime"'
	judged -- true
	assert_report '.outcome == "exited" and .peakMemoryBytes == null'
}

nothing_outlives() {
	box -- sh -c '(setsid sleep 7001 </dev/null >/dev/null 2>&1 &); echo done'
	assert_output "done"
	no_process_runs 'sleep 7001'

	background cleat sandbox -- sh -c 'trap "exit 5" TERM; echo ready; sleep 7002 & wait' >"$DIR/signalled"
	wait_output ready "$DIR/signalled"
	kill -TERM $!
	wait_exit $!
	assert_status 5
}

@test "sandbox: nothing outlives the command, whether it ends by itself or on a forwarded signal" {
	for_both nothing_outlives
}

killed_keeper() {
	background cleat sandbox --report "$WORK/report" -- sh -c 'setsid sleep 7003 & exec sleep 7003'
	wait_for pgrep -f '^sleep 7003$'
	kill -KILL $!
	wait_exit $!
	wait_for no_new_processes
	compgen -G "$STATE/cleat-sandbox-*"
	box -- true
	assert_nothing_left
}

@test "sandbox: nothing outlives a killed cleat, and the next sandbox removes its cgroups and state" {
	for_both killed_keeper
}

@test "run --report tells an exit from an OOM kill and from a failure" {
	require controller memory
	set_script 'exit 137'
	run_container --report "$WORK/report"
	assert_report '.outcome == "exited" and .exitCode == 137'

	config '.linux.resources.memory = {limit: 16777216, swap: 16777216}'
	set_command dd if=/dev/zero of=/dev/null bs=64M count=1
	run_container --report "$WORK/report"
	assert_status 137
	assert_report '.outcome == "memory-limit" and .signal == 9'

	set_command missing
	run_container --report "$WORK/report"
	assert_report '.outcome == "error" and .error.operation == "run"'
	run_container --report "$WORK/report" --detach
	assert_error "foreground"
}

limits_give_verdicts() {
	bound_floods
	local -x MEMORY_LIMIT=64M COMPILE_MEMORY_LIMIT=128M
	TIME_LIMIT=1s assert_verdict "time limit exceeded" a.c 'int main(void) { for (;;); }'
	assert_verdict "memory limit exceeded" a.c \
		'static volatile char all[1 << 28]; int main(void) { for (int i = 0; i < 1 << 28; i += 4096) all[i] = 1; }'
	assert_verdict "compiler limit exceeded" a.c '#include "/dev/zero"'
}

@test "contrib/judge gives the verdicts that rest on a cgroup" {
	judge_setup cc
	for_both limits_give_verdicts delegated
}

sees_memory_limit() {
	box --memory 64M -- sh -c 'cd /sys/fs/cgroup; for file in memory.max memory/memory.limit_in_bytes; do
		[ ! -e $file ] || { echo 99999999 >$file; cat $file; }; done'
	assert_output $((64 << 20))
}

@test "sandbox: the command can read its memory limit, but not change it" {
	require controller memory
	for_both sees_memory_limit delegated
}

frozen_keeper() {
	local keeper state
	background cleat sandbox --pids 8 -- sleep 7004
	keeper=$!
	wait_for pgrep -f '^sleep 7004$'
	state=$(compgen -G "$STATE/cleat-sandbox-*")
	cleat pause "${state##*/}"
	kill -KILL "$keeper"
	wait_exit "$keeper"
	box -- true
	no_new_processes
	refute test -e "$state"
}

@test "sandbox: on cgroup v1, the next sandbox removes one that a killed cleat has left frozen" {
	require cgroup v1
	require controller freezer pids
	for_both frozen_keeper delegated
}
