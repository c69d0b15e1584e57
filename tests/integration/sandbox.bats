# cleat sandbox: ordinary work, and what is closed. The limits are in sandbox-limits.bats.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load helpers
load sandbox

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

closed_by_default() {
	echo canary >"$DIR/secret"
	SECRET=canary KEPT=yes box --env KEPT --env ABSENT --env 'SET=a b' -- sh -c '
		for path in "$0/secret" /etc/shadow /root /home /run /sys /proc/1/root/; do
			[ ! -e "$path" ] || echo "sees $path"
		done
		for path in /new /usr/new /etc/new /dev/new /etc/passwd /proc/sys/kernel/core_pattern; do
			(: >>"$path") && echo "writes $path"
		done
		(: </proc/1/environ) && echo "reads init"
		(: </proc/1/mem) && echo "reads init"
		cat /proc/keys
		echo "$$ $PWD $HOME [$SECRET] [$KEPT] [${ABSENT-unset}] [$SET]"
		cd /proc/self/fd && echo *
		read -r _ host count </proc/self/uid_map && echo "$host $count"
		grep -E "^(Cap|NoNewPrivs|Seccomp:)" /proc/self/status | tr -d "\t0\n"' "$DIR" 7</
	# 3 is the folder that the shell lists.
	assert_output '2 /tmp /tmp [] [yes] [unset] [a b]' '0 1 2 3' "$((CALLER ? CALLER : 0x70000000)) 1" \
		'CapInh:CapPrm:CapEff:CapBnd:CapAmb:NoNewPrivs:1Seccomp:2'
	box -- true <"$DIR"
	assert_status 125
	assert_error "standard input is a folder"
}

@test "sandbox: by default no secret, variable, descriptor or privilege gets in" {
	for_both closed_by_default
}

shared_folders() {
	mkdir -m 700 "$DIR/out" "$DIR/in"
	echo canary >"$DIR/secret"
	echo given >"$DIR/in/file"
	ln -s "$DIR/secret" "$DIR/out/absolute"
	ln -s ../secret "$DIR/out/relative"
	chown -hR "$CALLER:$CALLER" "$DIR"
	cd "$DIR/out" || return
	box --rw . --ro ../in:/in -- sh -c 'cat /in/file absolute relative
		for path in absolute relative /in/file /in/new; do (echo spoilt >"$path") && echo "writes $path"; done
		ln /in/file linked && echo links
		cp /bin/sh made && chmod u+s made || chmod g+s made || echo plain'
	assert_output given plain
	assert_file "$DIR/secret" canary
	assert_file "$DIR/in/file" given
	assert_equal "$(stat -c '%u:%g %a' made)" "$CALLER:$CALLER 755"
}

@test "sandbox: --rw writes as the caller, with no way out by a link and no set-id file" {
	for_both shared_folders
}

hidden_paths() {
	mkdir -p "$DIR/a/b" "$DIR/git/hooks" "$DIR/deep"
	echo canary | tee "$DIR/a/b/key" >"$DIR/env"
	chown -R "$CALLER:$CALLER" "$DIR"
	STATE=$DIR/deep/state box --rw "$DIR:/w" --ro "$DIR/git/hooks:/w/git/hooks" --ro "$DIR/a:/again" --cwd /w \
		--deny "$DIR/a/b" --deny /w/env --report "$DIR/deep/report" -- sh -c '
		cat env a/b/key /again/b/key; ls deep/state
		echo "{\"outcome\": \"forged\"}" >deep/report
		for path in env a a/b git deep deep/state deep/report; do mv "$path" moved && echo "moves $path"; done
		for path in git/hooks/new deep/state/new; do (: >"$path") && echo "writes $path"; done
		: >a/new && exit 3'
	assert_status 3
	assert_equal "$output" ''
	assert_equal "$(jq -c '[.outcome, .exitCode]' "$DIR/deep/report")" '["exited",3]'

	ln -s env "$DIR/planted"
	box --report "$DIR/planted" -- true
	assert_error "--report: cannot open" "not a link"
	assert_file "$DIR/env" canary
	mkfifo -m 666 "$DIR/unread"
	box --report "$DIR/unread" -- true
	assert_error "has a reader"
}

@test "sandbox: denied paths, the report and the state stay out of reach under --rw" {
	for_both hidden_paths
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
	# Each would succeed, or fail otherwise, in a user namespace without the filter.
	box -- python3 -c 'import ctypes, errno, os, socket
libc = ctypes.CDLL(None, use_errno=True)
def ends(result): return errno.errorcode[ctypes.get_errno()] if result < 0 else "ok"
print(ends(libc.chroot(b"/tmp")), ends(libc.unshare(0x10000000)), ends(libc.mount(b"x", b"/tmp", b"tmpfs", 0, None)),
      ends(libc.ptrace(0, 0, 0, 0)), ends(libc.socket(socket.AF_VSOCK, 1, 0)),
      ends(libc.open(b"a", os.O_CREAT, 0o4755)), ends(libc.open(b".", os.O_TMPFILE | os.O_RDWR, 0o2755)),
      ends(libc.fcntl(1, 10, 19)), ends(libc.fcntl(1, 4, os.O_ASYNC)), ends(libc.ioctl(1, 0x5452, b"yes!")),
      ends(libc.setpriority(0, 1, 19)), ends(libc.syscall(425, 1, 0)), ends(libc.syscall(435, 0, 0)),
      ends(libc.splice(-1, None, 1, None, 1, 0)), ends(libc.sendfile(1, -1, None, 1)))'
	assert_output 'EPERM EPERM EPERM EPERM EPERM EPERM EPERM EPERM EPERM EPERM EPERM ENOSYS ENOSYS EINVAL EINVAL'
}

@test "sandbox: a second chroot, namespaces, tracing, signal-driven I/O and slowing init or cleat down are refused" {
	require tool python3
	for_both forbidden_calls
}

type_into_terminal() {
	# A terminal that is nobody's controlling one is the hard case: a new session can take it.
	capture python3 -c 'import os, select, subprocess, sys, tty
master, slave = os.openpty(); tty.setraw(slave)
subprocess.run(sys.argv[1:], stdin=slave, check=True)
print("typed" if select.select([slave], [], [], 0)[0] else "untouched")' \
		"${RUN_AS[@]}" "$CLEAT" --root "$STATE" sandbox --ro "$HELPERS:/helpers" -- /helpers/type-into
	assert_output EPERM EPERM EPERM untouched

	box --tty -- sh -c 'tty; read -r _ _ _ _ job _ _ front _ </proc/self/stat; [ "$job" = "$front" ]' </dev/null
	assert_success
	assert_output /dev/pts/0

	# A line editor changes the terminal's modes after the input has ended, and must still see that end.
	box --tty -- bash --norc <<<'echo $((6 * 7))'
	assert_success
	assert_output_has 42
}

@test "sandbox: nothing can be typed into the caller's terminal, and --tty gives one of its own" {
	require tool python3
	for_both type_into_terminal
}

second_wall() {
	echo canary >"$WORK/input"
	chmod 666 "$WORK/input"
	mkfifo -m 666 "$DIR/fifo"
	chmod 755 "$DIR"
	box --ro "$DIR:/in" -- sh -c 'cat /dev/stdin; (: <>/in/fifo) && echo "opens it"; echo spoilt >/proc/self/fd/0' <"$WORK/input"
	assert_failure
	assert_output canary
	assert_file "$WORK/input" canary
}

@test "sandbox: Landlock stops a write that the mounts would let through" {
	(($("$HELPERS/syscall-probe" 444,0,0,1 | grep -c ok))) || skip "needs Landlock"
	require kernel 6.2
	for_both second_wall
}

endings() {
	judged -- sh -c 'exit 137'
	assert_status 137
	assert_report 'keys_unsorted == ["outcome", "exitCode", "signal", "wallSeconds", "cpuSeconds", "peakMemoryBytes",
		"isolation", "error"] and .outcome == "exited" and .exitCode == 137 and .signal == null and
		.wallSeconds > 0 and .cpuSeconds >= 0 and .isolation == "namespaces" and .error == null'
	judged -- sh -c 'kill -KILL 1; kill -TERM 1; kill -ABRT $$'
	assert_status 134
	assert_report '.outcome == "signaled" and .exitCode == null and .signal == 6'
	box --report /dev/fd/7 -- sh -c 'echo forged >&7' 7>"$WORK/report"
	assert_report '.outcome == "exited" and .exitCode != 0'
	judged -- no-such-program
	assert_status 127
	assert_error '"no-such-program"' "not found"
	assert_report '.outcome == "error" and .exitCode == null and .error.kind == "config" and .error.errno == 2'

	echo 'not a program' >"$DIR/text"
	chmod 755 "$DIR/text"
	box --ro "$DIR/text:/text" -- /text
	assert_status 126
	assert_error "exec format error"
}

@test "sandbox: the exit status and the report tell an exit, a signal and a failure to start apart" {
	for_both endings
}

@test "sandbox: a script's CRLF line ends and its missing interpreter are named" {
	printf '#!/bin/sh\r\n' >crlf
	printf '#!/opt/absent\n' >lost
	ln -s lost link
	chmod 755 crlf lost
	box --ro . -- ./crlf
	assert_error 'its interpreter "/bin/sh\r"' CRLF
	box --ro . -- ./link
	assert_error 'its interpreter "/opt/absent"' "if the interpreter is outside"

	# A magic link leads out of the root, so what it names is not read.
	box -- /proc/self/fd/0 <lost
	assert_error 'cannot execute "/proc/self/fd/0"'
	[[ $stderr != */opt/absent* ]]
}

@test "sandbox: the caller's umask is passed on, and the hostname and protocols resolve" {
	require tool getent
	require path /etc/hosts /etc/protocols
	umask 027
	box --network host -- sh -c 'umask; getent hosts "$(uname -n)" >/dev/null && echo host; getent protocols tcp >/dev/null && echo tcp'
	assert_output 0027 host tcp
}

@test "sandbox: a signal that comes before the start undoes it" {
	capture env --block-signal=TERM bash -c 'kill -TERM $$; exec "$@"' - "$CLEAT" --root "$STATE" sandbox -- echo ran
	assert_status 125
	assert_error "interrupted by SIGTERM"
	assert_equal "$output" ''
	assert_nothing_left
}

# Sets $! to a sandbox that writes each signal's name to the file NAME, and ends on none.
start_stubborn() { # NAME [ENV-OPTION]
	background env --default-signal "${@:2}" "$CLEAT" --root "$STATE" sandbox -- sh -c '
		for name in HUP INT TERM USR1; do trap "echo $name" $name; done
		setsid sleep 7004 & echo ready; while :; do wait; done' >"$WORK/$1"
	wait_output ready "$WORK/$1"
}

deliver() { # SIGNAL PID NAME
	local before
	before=$(<"$WORK/$3")
	kill "-$1" "$2"
	wait_output "$before"$'\n'"$1" "$WORK/$3"
}

@test "sandbox: a hang-up or a second SIGTERM ends a command that ignores them, and SIGINT never does" {
	local spared termed hung_up name
	start_stubborn spared --ignore-signal=HUP && spared=$!
	start_stubborn termed && termed=$!
	start_stubborn hung_up && hung_up=$!
	kill -HUP "$spared"
	for name in INT INT INT TERM; do deliver "$name" "$spared" spared; done
	deliver TERM "$termed" termed
	kill -TERM "$termed"
	kill -HUP "$hung_up"
	for name in "$termed" "$hung_up"; do
		wait_exit "$name"
		assert_status 137
	done

	# Its time would have run out before theirs.
	deliver USR1 "$spared" spared
	kill -QUIT "$spared"
	wait_exit "$spared"
	assert_file "$WORK/spared" $'ready\nINT\nINT\nINT\nTERM\nUSR1'
}

other_root() {
	local before
	before=$(ls -A "$ROOTFS")
	box --rootfs "$ROOTFS" --ro "$DIR:/new/place" -- sh -c 'readlink /proc/$$/exe; ls -d /new/place /usr/lib; : >/mnt/file'
	assert_failure
	assert_output /bin/busybox /new/place
	assert_stderr_has "Read-only file system"
	assert_equal "$(ls -A "$ROOTFS")" "$before"
}

@test "sandbox: --rootfs replaces the system folders, and is not changed" {
	for_both other_root
}

@test "sandbox: flags win over a policy, and run does the same with the printed config" {
	printf '\xef\xbb\xbf{"env": ["A=policy", "B=policy"],\r\n "timeout": "1h", "outputLimit": "12", "cwd": "/usr"}' >policy.json
	local call=(--policy policy.json --env B=flag --cwd /etc -- sh -c 'echo $A $B $$ $PWD')
	box "${call[@]}"
	assert_status 137
	assert_output 'policy flag '

	cleat sandbox --output-limit 1K --print-config "${call[@]}" >config.json
	run_container --report "$WORK/report"
	assert_output 'policy flag 2 /etc'
	assert_report '.outcome == "exited" and .exitCode == 0'
	run_container --detach
	assert_error 'annotations["run.cleat.' "nobody would stay"
}

@test "sandbox: a relative path starts at the policy's folder, or for a flag at the caller's" {
	mkdir -p project/sub/inner
	echo canary | tee project/key >project/sub/key
	echo '{"ro": [".:/w"], "deny": ["key"], "cwd": "sub"}' >project/policy.json
	cd project/sub
	box --policy ../policy.json -- sh -c 'pwd; grep -l canary /w/key /w/sub/key'
	assert_output /w/sub /w/sub/key
	box --policy - --cwd inner -- sh -c 'pwd; ls /w; cat /w/key' <../policy.json
	assert_output /w/inner inner key
}

@test "sandbox: a wrong request exits with 125 and one line, and nothing runs" {
	local words expected
	echo '{"memroy": "64M"}' >policy.json
	echo '{"timeout": 2}' >number.json
	echo '{"cpuTime": "2"}' >unit.json
	while IFS='|' read -r words expected; do
		# shellcheck disable=SC2086 # several words
		box $words -- echo ran 7</dev/null
		assert_status 125
		assert_error "$expected"
		assert_equal "$output" ''
	done <<-'EOF'
		--policy policy.json|memroy: unknown key (in policy.json); did you mean "memory"?
		--policy number.json|such as "2s"
		--policy unit.json|cleat: cpuTime: invalid value "2" (in unit.json)
		--policy unit.json --cpu-time 3|cleat: --cpu-time: invalid value "3"
		--policy unit.json --policy number.json|give only one policy
		--report -|name a file
		--report /dev/fd/7|is not open for writing
		--timout=1s|did you mean --timeout?
		-v .:/w|unknown option -v; see cleat sandbox --help
		--pids -1|from 1 to
		--timeout=|--timeout: invalid value ""
		--no-such-option|--no-such-option
		--ro missing|--ro: cannot find "missing"
		--deny missing|--deny: cannot find "missing"
		--cwd /missing|--cwd: the sandbox has no folder "/missing"
	EOF
	judged --policy unit.json -- echo ran
	assert_report '.error | keys_unsorted == ["message", "kind", "operation", "errno", "path", "remedy", "code"] and .path == "cpuTime"'
	judged --require-isolation hardware -- echo ran
	assert_status 125
	assert_report '.outcome == "error" and (.error | .kind == "host" and .operation == "sandbox" and .path == "requireIsolation" and .remedy != null)'

	mkdir "$WORK/plain"
	mount -t ramfs ramfs "$WORK/plain"
	defer umount "$WORK/plain"
	box --rw "$WORK/plain" -- echo ran
	assert_status 125
	assert_error "cannot map the ids" "as an ordinary user"
}

@test "sandbox: a /proc that is partly covered gets a remedy" {
	capture unshare --mount sh -ec 'mount --bind /dev/null /proc/uptime; exec "$@"' - "$CLEAT" --root "$STATE" sandbox -- true
	assert_error "cannot mount proc" "parts of /proc may be covered"
}
