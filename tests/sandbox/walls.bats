# cleat sandbox: ordinary work, and what is closed by default. The files beside this one have the rest.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

ordinary_work() {
	echo 'int main(void) { return __builtin_puts("from c") < 0; }' >"$DIR/a.c"
	box --rw "$DIR" --cwd "$DIR" -- sh -ec 'cc -o a a.c && ./a
		python3 -c "import multiprocessing as m, os, threading as t
m.Lock(); os.openpty(); x = t.Thread(target=print, args=[6 * 7]); x.start(); x.join()"
		node -e "require(\"fs\").promises.readFile(\"a.c\").then(b => console.log(b.length))"
		printf "b\na\nb\n" | sort | uniq -c | sed -n "s/ *2 //p" >/dev/stdout
		mkdir /tmp/d && : >/tmp/f && ln /tmp/f /tmp/d/f && mv a /dev/shm'
	assert_success
	assert_output 'from c' 42 56 b
}

@test "sandbox: cc, Python, Node.js and a pipeline work" {
	require tool cc python3 node
	for_both ordinary_work
}

private_files() {
	echo canary >"$DIR/secret"
	box -- sh -c '
		for path in "$0/secret" /etc/shadow /root /home /run /sys/class /proc/1/root/; do
			[ ! -e "$path" ] || echo "sees $path"
		done
		for path in /new /usr/new /etc/new /dev/new /etc/passwd /proc/sys/kernel/core_pattern; do
			(: >>"$path") && echo "writes $path"
		done
		(: </proc/1/environ) && echo "reads init"
		(: </proc/1/mem) && echo "reads init"
		cat /proc/keys
		echo "$PWD"' "$DIR"
	assert_output /tmp
}

@test "sandbox: by default no file of the caller or of the host can be read or changed" {
	for_both private_files
}

environment() {
	SECRET=canary KEPT=yes box --env KEPT --env ABSENT --env 'SET=a b' -- \
		sh -c 'echo "$HOME [$SECRET] [$KEPT] [${ABSENT-unset}] [$SET]"'
	assert_output '/tmp [] [yes] [unset] [a b]'
}

@test "sandbox: only the variables that are named get in" {
	for_both environment
}

descriptors() {
	box -- sh -c 'cd /proc/self/fd && echo *' 7</
	assert_output '0 1 2 3' # 3 is the folder that the shell lists
	box -- true <"$DIR"
	assert_status 125
	assert_error "standard input is a folder"
}

@test "sandbox: no further descriptor gets in, and no folder as a stream" {
	for_both descriptors
}

identity() {
	box -- sh -c 'echo $$
		read -r _ host count </proc/self/uid_map && echo "$host $count"
		grep -E "^(Cap|NoNewPrivs|Seccomp:)" /proc/self/status | tr -d "\t0\n"'
	assert_output 2 "$((CALLER ? CALLER : 0x70000000)) 1" 'CapInh:CapPrm:CapEff:CapBnd:CapAmb:NoNewPrivs:1Seccomp:2'
}

@test "sandbox: the command is not init, is not root on the host, and has no privilege" {
	for_both identity
}

reach_listener() {
	local reach='echo >/dev/tcp/127.0.0.1/7311 && echo reached'
	box -- bash -c "$reach"
	assert_failure 1
	assert_stderr_has "Connection refused"
	box --network host -- bash -c "$reach"
	assert_output reached
}

@test "sandbox: a listener on the host's loopback is reached only with --network host" {
	require tool python3
	[[ ${TEST_ISOLATED:-} ]] || skip "needs a network namespace of its own"
	background python3 -uc 'import signal, socket
server = socket.create_server(("127.0.0.1", 7311)); print("listening"); signal.pause()' >"$WORK/listener"
	wait_output listening "$WORK/listener"
	for_both reach_listener
}

forbidden_calls() {
	local nesting=EPERM tracing=EPERM
	! has_permit namespaces || nesting=ok
	! has_permit debugging || tracing=ESRCH
	# Each would succeed, or fail otherwise, in a user namespace without the filter.
	box -- python3 -c 'import ctypes, errno, os, socket
libc = ctypes.CDLL(None, use_errno=True)
def ends(result): return errno.errorcode[ctypes.get_errno()] if result < 0 else "ok"
print(ends(libc.chroot(b"/tmp")), ends(libc.unshare(0x10000000)), ends(libc.mount(b"x", b"/tmp", b"tmpfs", 0, None)),
      ends(libc.ptrace(16, 9999, 0, 0)), ends(libc.socket(socket.AF_VSOCK, 1, 0)),
      ends(libc.open(b"a", os.O_CREAT, 0o4755)), ends(libc.open(b".", os.O_TMPFILE | os.O_RDWR, 0o2755)),
      ends(libc.fcntl(1, 10, 19)), ends(libc.fcntl(1, 4, os.O_ASYNC)), ends(libc.ioctl(1, 0x5452, b"yes!")),
      ends(libc.setpriority(0, 1, 19)), ends(libc.syscall(425, 1, 0)), ends(libc.syscall(435, 0, 0)),
      ends(libc.splice(-1, None, 1, None, 1, 0)), ends(libc.sendfile(1, -1, None, 1)))'
	assert_output "EPERM $nesting EPERM $tracing EPERM EPERM EPERM EPERM EPERM EPERM EPERM ENOSYS ENOSYS EINVAL EINVAL"
}

@test "sandbox: a second chroot, namespaces, tracing, signal-driven I/O and slowing init or cleat down are refused" {
	require tool python3
	for_both forbidden_calls
}

type_into_terminal() {
	local REPLY
	add_sandbox_flags sandbox --ro "$HELPERS:/helpers" -- /helpers/type-into
	# A terminal that is nobody's controlling one is the hard case: a new session can take it.
	capture python3 -c 'import os, select, subprocess, sys, tty
master, slave = os.openpty(); tty.setraw(slave)
subprocess.run(sys.argv[1:], stdin=slave, check=True)
print("typed" if select.select([slave], [], [], 0)[0] else "untouched")' \
		"${RUN_AS[@]}" "$CLEAT" --root "$STATE" "${REPLY[@]}"
	assert_output EPERM EPERM EPERM untouched
}

@test "sandbox: nothing can be typed into the caller's terminal" {
	require tool python3
	for_both type_into_terminal
}

own_terminal() {
	box --tty -- sh -c 'tty; read -r _ _ _ _ job _ _ front _ </proc/self/stat; [ "$job" = "$front" ]' </dev/null
	assert_success
	assert_output /dev/pts/0

	# A line editor changes the terminal's modes after the input has ended, and must still see that end.
	box --tty -- bash --norc <<<'echo $((6 * 7))'
	assert_success
	assert_output_has 42
}

@test "sandbox: --tty gives a terminal of its own, which passes on the end of the input" {
	for_both own_terminal
}

@test "sandbox: the caller's umask is passed on, and the hostname and protocols resolve" {
	require tool getent
	require path /etc/hosts /etc/protocols
	umask 027
	box --network host -- sh -c 'umask; getent hosts "$(uname -n)" >/dev/null && echo host; getent protocols tcp >/dev/null && echo tcp'
	assert_output 0027 host tcp
}
