# Kept sandboxes: a command's tree, its streams, and what it cannot reach.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept

count_processes() {
	cleat ps --format json dev | jq length
}

has_processes() {
	(($(count_processes) == $1))
}

whole_tree() {
	keep
	inside -- sh -c 'setsid sleep 1001 &'
	judged_inside --timeout 1s -- sh -c 'trap "" TERM HUP; setsid -f sleep 1002; (sleep 1002 &); sleep 1002'
	assert_status 124
	no_process_runs 'sleep 1002'

	# This one never has the same pid for long, and never more than two.
	judged_inside --timeout 1s -- python3 -c 'import os, time
if os.fork(): time.sleep(1000)
while not os.fork(): os.setsid()
os._exit(0)'
	assert_status 124
	has_processes 3

	# What a command leaves behind stays under its limits.
	inside --timeout 3s -- setsid -f sleep 1003
	assert_success
	wait_for has_processes 3
	runs 'sleep 1001'
	close_kept
}

@test "kept: a time limit ends all that a command has detached, and nothing else" {
	require tool python3
	for_both whole_tree
}

against_the_shepherd() {
	local signal
	keep
	inside -- sh -c 'setsid sleep 1001 &'
	cleat exec dev sh -c 'sleep 1003 >/dev/null 2>&1 &'
	for signal in KILL STOP; do
		judged_inside -- sh -c "setsid -f sleep 1002; kill -$signal \$PPID; sleep 1002"
		assert_report '.outcome == "signaled" and .signal == 9'
		no_process_runs 'sleep 1002'
	done
	inside -- sh -c 'for n in 1 2 3 15 17 20 64; do kill -$n 1 $PPID; done; kill -KILL 1; echo unharmed'
	assert_output unharmed
	runs 'sleep 1001'

	# Whoever keeps cleat from finding its processes ends the whole sandbox.
	inside --timeout 1s -- sh -c 'prlimit --nofile=3:3 --pid $PPID; prlimit --nofile=3:3 --pid 1; setsid -f sleep 1002; sleep 1002'
	assert_status 124
	wait_for no_process_runs 'sleep 1002'
	close_kept
}

@test "kept: a command gains nothing by signalling or starving the processes that hold it" {
	for_both against_the_shepherd
}

out_of_reach() {
	keep --ro "$WORK"
	inside -- sh -c 'ls /proc/self/fd | tr "\n" " "; grep CapPrm /proc/self/status
		for pid in 1 $PPID; do
			for file in environ mem fd/0 fd/3 fd/4 fd/5 exe; do (: <"/proc/$pid/$file") 2>/dev/null && echo "opened $pid/$file"; done
		done; ls -A "$0"' "$STATE"
	assert_output $'0 1 2 3 CapPrm:\t0000000000000000'
	close_kept
}

@test "kept: a command has only its streams, and can open nothing of init, its shepherd or the state folder" {
	for_both out_of_reach
}

@test "kept: the keeper hangs up on a sandbox that can see its socket" {
	require tool python3
	use_user
	keep
	local probe='import socket, sys
s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
s.connect(sys.argv[1])
try:
    s.send(bytes([1, 99, 0, 0]))
    print("answered" if s.recv(4096) else "refused")
except ConnectionError:
    print("refused")'
	capture as_user /usr/bin/python3 -c "$probe" "$STATE/dev/keeper.socket"
	assert_output answered
	capture as_user "$CLEAT" --root "$WORK/other" sandbox --rw "$STATE" -- python3 -c "$probe" "$STATE/dev/keeper.socket"
	assert_output refused

	# A program that may be executed but not read hides its namespaces.
	install -m 711 /usr/bin/python3 "$WORK/unreadable"
	capture as_user "$CLEAT" --root "$WORK/other" sandbox --rw "$STATE" --ro "$WORK/unreadable" -- \
		"$WORK/unreadable" -c "$probe" "$STATE/dev/keeper.socket"
	assert_output refused
	close_kept
}

@test "kept: a request from a later release, or a broken one, gets an error and harms nothing" {
	require tool python3
	keep
	capture /usr/bin/python3 - "$STATE/dev/keeper.socket" <<-'END'
		import socket, sys
		def ask(packet, fds=()):
		    s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
		    s.connect(sys.argv[1])
		    socket.send_fds(s, [packet], fds)
		    answer = s.recv(65536)
		    texts = answer[4:].decode().split("\0")
		    fields = dict(zip(texts[::2], texts[1::2]))
		    print(answer[0], answer[1], fields.get("code"), fields.get("message"))
		policy = b'policy\0{"command": ["true"]}\0'
		ask(bytes([2, 10, 0, 0]) + policy, [0, 1, 2])
		ask(bytes([1, 10, 0, 0]) + policy + b"shield\0on\0", [0, 1, 2])
		ask(bytes([1, 10, 0, 0]) + policy)
		ask(bytes([1, 10, 0, 0]) + b"policy")
		ask(bytes([1, 10, 0, 0]) + policy, [0, 1, 2])
	END
	assert_output '1 2 keeper-unavailable the keeper speaks version 1 of the protocol, not 2' \
		'1 2 keeper-unavailable the keeper does not know the request'\''s field "shield"' \
		'1 2 keeper-unavailable the keeper does not take this request (type 10)' \
		'1 2 keeper-unavailable the keeper cannot read the request: protocol error' \
		'1 1 None None'
	close_kept
}

forged_report() {
	mkdir "$DIR/hidden"
	chown "$CALLER" "$DIR/hidden"
	keep --rw "$DIR" --deny "$DIR/hidden"
	inside --report "$DIR/report" -- touch /tmp/ran
	assert_error "--report: commands in the sandbox could forge $DIR/report" "outside"
	[[ ! -e $DIR/report ]]
	inside -- ln -s "$WORK" "$DIR/planted"
	inside --report "$DIR/planted/victim" -- touch /tmp/ran
	assert_error "could forge $DIR/planted"
	[[ ! -e $WORK/victim ]]
	inside --report /dev/fd/7 -- touch /tmp/ran 7>"$DIR/report"
	assert_error "could forge"
	inside --report "$DIR/hidden/report" -- test -e /tmp/ran
	capture cat "$DIR/hidden/report"
	assert_json '.exitCode == 1'
	close_kept
}

@test "kept: a report that the sandbox could rewrite is refused" {
	for_both forged_report
}

replaced_file() {
	local way client
	for way in --deny:replace --ro:replace --deny:rename; do
		echo secret >"$DIR/settings"
		echo plain >"$DIR/other"
		keep --rw "$DIR" "${way%:*}" "$DIR/settings"
		inside -- sh -c 'sleep 1001 &'
		rm "$DIR/other"
		background cleat sandbox --in dev -- sleep 1002 2>/dev/null
		client=$!
		wait_for runs 'sleep 1002'

		[[ $way == *replace ]] || mv "$DIR/settings" "$DIR/settings~"
		echo newer >"$DIR/new"
		mv "$DIR/new" "$DIR/settings"
		wait_exit "$client"
		assert_status 125
		wait_for no_process_runs 'sleep 1001'
		inside -- cat "$DIR/settings"
		assert_error "the host has replaced or removed $DIR/settings" "cleat delete --force dev"
		close_kept
	done

	mkdir "$DIR/folder"
	echo secret >"$DIR/folder/settings"
	keep --ro "$DIR" --deny "$DIR/folder/settings"
	mv "$DIR/folder" "$DIR/old"
	cp -r "$DIR/old" "$DIR/folder"
	inside -- cat "$DIR/folder/settings"
	assert_error "the host has replaced or removed $DIR/folder/settings"
	close_kept
}

@test "kept: once the host has replaced a guarded file, nothing runs on, and the next command is told why" {
	for_both replaced_file
}

streams() {
	keep
	head -c 3000000 /dev/urandom >"$WORK/bytes"
	cleat sandbox --in dev -- cat <"$WORK/bytes" | cat >"$WORK/copy"
	cmp "$WORK/bytes" "$WORK/copy"
	inside -- sh -c 'echo out >/dev/stdout; echo err >/dev/stderr'
	assert_output out
	assert_equal "$stderr" err
	assert_equal "$(cleat sandbox --in dev -- sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1)" $'1\n2\n3'
	assert_equal "$(printf 'a\nb\n' | while read -r line; do cleat sandbox --in dev -- echo "$line"; done)" $'a\nb'
	assert_equal "$(cleat sandbox --in dev -- yes | head -1)" y

	# The reader learns of the end of the output while the command still runs.
	inside -- mkfifo /tmp/fifo
	(exec "${RUN_AS[@]}" "$CLEAT" --root "$STATE" sandbox --in dev -- sh -c 'exec >&-; read -r line </tmp/fifo' 2>/dev/null) | {
		cat && cleat sandbox --in dev -- sh -c 'echo >/tmp/fifo'
	}

	# What is left in the background holds nothing of its caller's, and can write on.
	assert_equal "$(cleat sandbox --in dev -- sh -c '(until [ -e /tmp/go ]; do sleep 0.05; done
		head -c 1000000 /dev/zero && touch /tmp/written) & echo first')" first
	inside -- touch /tmp/go
	wait_for cleat sandbox --in dev -- test -e /tmp/written
	close_kept
}

@test "kept: streams pass byte for byte, and end with the command" {
	for_both streams
}

signals() {
	local client
	keep
	background cleat sandbox --in dev -- sh -c 'trap "exit 7" TERM; sleep 1001 & echo ready; wait' >"$WORK/out"
	client=$!
	wait_output ready "$WORK/out"
	kill -TERM "$client"
	wait_exit "$client"
	assert_status 7

	background cleat sandbox --in dev --kill-after 0.1s -- sh -c 'trap "" TERM; sleep 1002'
	client=$!
	wait_for runs 'sleep 1002'
	kill -TERM "$client"
	wait_exit "$client"
	assert_status 137

	background cleat sandbox --in dev -- sh -c 'setsid -f sleep 1003; sleep 1003'
	client=$!
	wait_for runs 'sleep 1003'
	kill -KILL "$client"
	wait_for no_process_runs 'sleep 1003'
	runs 'sleep 1001'
	close_kept
}

@test "kept: signals reach the command, and a client that is killed takes its command along" {
	for_both signals
}

terminal() {
	keep
	capture "${RUN_AS[@]}" /usr/bin/python3 - "$KEEPER" "$CLEAT" --root "$STATE" sandbox --in dev <<-'END'
		import os, pty, sys, termios
		def start(*args):
		    pid, master = pty.fork()
		    if not pid:
		        termios.tcsetwinsize(0, (30, 100))
		        os.execv(sys.argv[2], sys.argv[2:] + list(args))
		    return pid, master
		def expect(master, text):
		    seen = b""
		    while text not in seen:
		        seen += os.read(master, 4096)
		def is_raw(master):
		    return not termios.tcgetattr(master)[3] & termios.ICANON
		def finish(pid, master):
		    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), is_raw(master))

		pid, master = start("--tty", "python3", "-c", """if True:
		    import os, signal
		    signal.signal(signal.SIGINT, signal.SIG_DFL)
		    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
		    while True:
		        print(*reversed(os.get_terminal_size()), flush=True)
		        signal.sigwait([signal.SIGWINCH])""")
		expect(master, b"30 100\r\n")
		print(is_raw(master))
		termios.tcsetwinsize(master, (40, 120))
		expect(master, b"40 120\r\n")
		os.write(master, b"\3")
		finish(pid, master)

		pid, master = start("sh", "-c", "test -t 0 || test -t 1 || test -t 2 || echo pipes; read line; echo got $line")
		expect(master, b"pipes")
		os.write(master, b"keys\n")
		expect(master, b"got keys")
		finish(pid, master)

		# A job in the background leaves the keys to the shell.
		pid, master = pty.fork()
		if not pid:
		    os.execv("/bin/bash", ["bash", "-mc", '"$@" sh -c "cat; echo no input" & wait; read line; echo shell got $line', "-", *sys.argv[2:]])
		os.write(master, b"keys\n")
		expect(master, b"shell got keys")
		finish(pid, master)

		pid, master = start("--tty", "sh", "-c", "echo ready; sleep 1001")
		expect(master, b"ready")
		os.kill(int(sys.argv[1]), 9)
		finish(pid, master)
	END
	assert_output True '130 False' '0 False' '0 False' '125 False'
	has_no_sandbox
}

@test "kept: --tty follows the caller's terminal and gives it back; without it the command gets pipes" {
	require tool python3
	for_both terminal
}

group_folder() {
	keep
	inside -- sh -c 'cd /tmp; mkdir d; touch f; chmod g+s d; stat -c %A d; chmod g+s f || unshare -Um true || touch /usr/x || echo refused'
	assert_output drwxr-sr-x refused
	inside -- grep -E '^(NoNewPrivs|Seccomp|SigBlk|SigIgn):' /proc/self/status
	assert_output $'SigBlk:\t0000000000000000' $'SigIgn:\t0000000000000000' $'NoNewPrivs:\t1' $'Seccomp:\t2'
	close_kept
}

@test "kept: commands are behind the same walls as one that runs alone" {
	for_both group_folder
}
