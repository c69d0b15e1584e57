# cleat sandbox --permit debugging: the tools work, and a tracer gets no further than its tracee.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept
load permits

DEBUGGING=(--permit debugging)

setup() {
	harness_setup
	require tool python3
}

run_gdb() {
	local gdb=(gdb -q -batch -nx -ex 'break twice' -ex run -ex 'set var n = 21' -ex continue "$WORK/program")
	box --ro "$WORK/program" -- "${gdb[@]}"
	refute_output_has 'result'
	box "${DEBUGGING[@]}" --ro "$WORK/program" -- "${gdb[@]}"
	assert_output_has 'twice (n=1)' 'result 42' 'exited normally'
}

@test "debugging: gdb stops a program and changes it" {
	[[ -z ${TEST_GUEST:-} ]] || require path /usr/bin/gdb # a guest need not have it
	require tool cc gdb
	cc -g -o "$WORK/program" -xc - <<<'int twice(int n) { return 2 * n; }
		int main(void) { __builtin_printf("result %d\n", twice(1)); }'
	for_both run_gdb
}

run_strace() {
	local strace=(strace -fqqo /dev/stdout -e signal=none -e 'trace=/^mkdir' sh -c 'mkdir /tmp/a; true')
	box --permit namespaces -- "${strace[@]}"
	assert_failure 1
	box "${DEBUGGING[@]}" -- "${strace[@]}"
	assert_output_has '"/tmp/a", 0777)'
	box "${DEBUGGING[@]}" --why -- "${strace[@]}"
	assert_output_has '"/tmp/a", 0777)'
	box "${DEBUGGING[@]}" --permit namespaces -- unshare -Urpf "${strace[@]}"
	assert_output_has '"/tmp/a", 0777)'

	# This server runs until strace fakes a success for it. It lets anyone attach, as Yama may ask.
	keep "${DEBUGGING[@]}"
	inside -- python3 -c "${PRELUDE}libc.prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0)
if pid := os.fork(): sys.exit(print(pid))
while tried(os.mkdir, '/usr/b') != 'ok': time.sleep(0.01)"
	inside --timeout 60s -- strace -qqo /dev/stdout -e 'trace=/^mkdir' -e 'inject=/^mkdir:retval=0' -p "$output"
	assert_output_has '"/usr/b", 0777)' INJECTED
	close_kept
}

@test "debugging: strace follows children, also in nested namespaces, and attaches to a server" {
	require tool strace unshare
	for_both run_strace
}

find_leak() {
	box --ro "$WORK/leak" -- "$WORK/leak"
	assert_stderr_has 'LeakSanitizer has encountered a fatal error'
	judged --why --ro "$WORK/leak" -- "$WORK/leak"
	assert_report '.denied[0].remedy == "add --permit debugging"'
	box "${DEBUGGING[@]}" --ro "$WORK/leak" -- "$WORK/leak"
	assert_stderr_has 'Direct leak of'
}

@test "debugging: LeakSanitizer finds a leak" {
	[[ -z ${TEST_GUEST:-} ]] || skip "a guest need not have the sanitizer's library"
	require tool cc
	cc -fsanitize=leak -o "$WORK/leak" -xc - <<<'void *volatile kept;
		int main(void) { for (int n = 0; n < 9; n++) kept = __builtin_malloc(7); }'
	for_both find_leak
}

against_holders() {
	attempts "$@" <<-'END'
		memory = ctypes.create_string_buffer(8)
		vector = struct.pack("PN", ctypes.addressof(memory), 8)
		one, none = ctypes.c_long(1), ctypes.c_long(0)
		def touch(pid):
		    return {ptrace(ATTACH, pid, 0, 0), ptrace(SEIZE, pid, 0, 0), ptrace(SEIZE, pid, 0, TRACEEXIT),
		            *(ends(call(pid, vector, one, vector, one, none)) for call in (libc.process_vm_readv, libc.process_vm_writev))}
		others = [int(name) for name in os.listdir("/proc") if name.isdigit() and int(name) != os.getpid()]
		print(len(others), *set().union(*map(touch, others)))
		if libc.unshare(NEWUSER) == 0: print(*set().union(*map(touch, others)))
	END
}

holders() {
	against_holders "${DEBUGGING[@]}"
	assert_output '1 EPERM'
	against_holders "${DEBUGGING[@]}" --permit namespaces
	assert_output '1 EPERM' EPERM
	# Here a second process of cleat's holds the terminal.
	against_holders "${DEBUGGING[@]}" --tty --timeout 60s
	assert_output '2 EPERM'

	keep "${DEBUGGING[@]}" --permit namespaces
	against_holders --in dev
	assert_output '2 EPERM' EPERM
	close_kept
}

@test "debugging: no process of cleat's can be traced, read or written, even with both permits" {
	for_both holders
}

round_the_filter() {
	attempts "${DEBUGGING[@]}" <<-'END'
		SYSCALL, POKEUSER, SUSPEND_SECCOMP, CALL_NUMBER = 24, 6, 1 << 21, 15 * 8
		GETPPID, UNSHARE = 110, 272
		child = os.fork()
		if not child:
		    ptrace(TRACEME, 0, 0, 0); os.kill(os.getpid(), signal.SIGSTOP)
		    print(ends(libc.syscall(GETPPID, NEWUSER))); os._exit(0)
		os.waitpid(child, 0)
		print(ptrace(SETOPTIONS, child, 0, SUSPEND_SECCOMP) != "ok")
		while ptrace(SYSCALL, child, 0, 0) == "ok" and os.WIFSTOPPED(os.waitpid(child, 0)[1]):
		    if libc.ptrace(3, child, ctypes.c_long(CALL_NUMBER), None) == GETPPID: ptrace(POKEUSER, child, CALL_NUMBER, UNSHARE)
		GETFD = 438
		print(ends(libc.syscall(GETFD, os.pidfd_open(os.getpid()), 0, 0)))
	END
	assert_output True EPERM EPERM
}

@test "debugging: a tracer can neither suspend the filter nor change a call behind its back" {
	[[ $(uname -m) == x86_64 ]] || skip "the registers are not known for this architecture"
	for_both round_the_filter
}

# A ring that was killed would stay until the machine restarts. So if one forms, this script undoes it: it blocks the
# signals that would stop a tracee, and lets the child end first.
ring() {
	attempts "${DEBUGGING[@]}" "$@" <<-'END'
		signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
		libc.prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0)
		def trace_each_other(request, at_once):
		    ours, theirs = socket.socketpair()
		    child = os.fork()
		    if not child:
		        theirs.recv(1); theirs.send(ptrace(request, os.getppid(), 0, TRACEEXIT).encode()); theirs.recv(1); os._exit(0)
		    if at_once: ours.send(b".")
		    first = ptrace(SEIZE, child, 0, TRACEEXIT)
		    if not at_once: ours.send(b".")
		    second = ours.recv(16).decode()
		    ours.send(b".")
		    while os.WIFSTOPPED(os.waitpid(child, 0)[1]): ptrace(CONT, child, 0, 0)
		    return sorted([first, second])
		print(*trace_each_other(SEIZE, False), *trace_each_other(SETOPTIONS, False), *trace_each_other(21, False))
		print(*{" ".join(trace_each_other(SEIZE, True)) for _ in range(100)})
	END
	assert_output 'EPERM ok EPERM ok EPERM ok' 'EPERM ok'
}

rings() {
	ring
	ring --why
}

@test "debugging: two processes cannot hold up each other's exit, which no signal would end" {
	for_both rings
}

# Traces a process, reports that, and never attends to it.
NEGLECT='print(ptrace(SEIZE, int(sys.argv[1]), 0, TRACEEXIT), flush=True)
time.sleep(1000)'

limits() {
	local client
	judged "${DEBUGGING[@]}" --timeout 2s -- python3 -uc "${PRELUDE}import threading
if os.fork() == 0:
    if child := os.fork(): ptrace(SEIZE, child, 0, TRACEEXIT); os.kill(os.getpid(), signal.SIGSTOP)
    os.execvp('sleep', ['sleep', '1002'])
threading.Thread(target=ptrace, args=[TRACEME, 0, 0, 0]).start()
ptrace(TRACEME, 0, 0, 0); os.kill(os.getpid(), signal.SIGUSR1)"
	assert_status 124
	no_process_runs 'sleep 1002'

	keep "${DEBUGGING[@]}"
	inside -- setsid -f sleep 1001
	background cleat sandbox --in dev --kill-after 0.1s -- python3 -uc "${PRELUDE}signal.signal(signal.SIGTERM, signal.SIG_IGN)
libc.prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0); print(os.getpid(), 'ready'); time.sleep(1000)" >"$WORK/tracee"
	client=$!
	wait_output ready "$WORK/tracee"
	background cleat sandbox --in dev -- python3 -c "$PRELUDE$NEGLECT" "$(cut -d' ' -f1 "$WORK/tracee")" >"$WORK/tracer"
	wait_output ok "$WORK/tracer"
	kill -TERM "$client"
	wait_gone "$client"
	wait_exit "$client"
	assert_status 137
	wait_exit "$!"
	assert_status 137
	runs 'sleep 1001'
	close_kept
}

@test "debugging: a traced process ends on time, and takes along another command that holds it" {
	for_both limits
}

from_exec() {
	keep "${DEBUGGING[@]}"
	run_cleat exec dev python3 -c "${PRELUDE}print(ptrace(SEIZE, 1, 0, 0), ptrace(SEIZE, 1, 0, TRACEEXIT))"
	assert_output 'EPERM ENOSYS'

	# This makes cleat its tracer, which must not take a stop for the end.
	background cleat exec dev python3 -uc "${PRELUDE}print(ptrace(TRACEME, 0, 0, 0)); os.execvp('sleep', ['sleep', '1002'])" >"$WORK/out"
	wait_for runs 'sleep 1002'
	close_kept
	wait_exit "$!"
	assert_status 137
}

@test "debugging: a process from exec cannot trace init, and ends with the sandbox" {
	for_both from_exec
}
