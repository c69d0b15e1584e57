#!/usr/bin/env bats
# Terminals: over a console socket, and relayed in the foreground.
# shellcheck disable=SC2030,SC2031 # variables shared with the harness

load helpers
load inspect

# Makes $TTY, a terminal like the one a user sits at. console_send types on it, and it shows in $OUT.
open_user_terminal() {
	require tool socat
	TTY=$WORK/tty OUT=$WORK/tty.out CONSOLE_IN=$WORK/tty.in
	mkfifo "$CONSOLE_IN"
	background socat "PTY,link=$TTY" STDIO <>"$CONSOLE_IN" >"$OUT"
	wait_for test -e "$TTY"
	stty -F "$TTY" sane rows 31 cols 97 erase ^B
	SETTINGS=$(stty -F "$TTY" -g)
}

# Starts cleat in the foreground of that terminal, and sets $RUNTIME.
cleat_on_terminal() {
	config_apply
	# shellcheck disable=SC2094 # a terminal
	background setsid --ctty "$CLEAT" --root "$STATE" "$@" <"$TTY" &>"$TTY"
	RUNTIME=$!
}

assert_restored() {
	assert_equal "$(stty -F "$TTY" -g)" "$SETTINGS"
}

@test "the console socket gets the container's own terminal, sized and owned by its user" {
	config '.process += {terminal: true, consoleSize: {height: 25, width: 81}, user: {uid: 1000, gid: 1000}}'
	set_script 'for fd in 0 1 2; do readlink /proc/self/fd/$fd; done; stty size; stat -c %u:%g /dev/pts/0
		[ /dev/console -ef /dev/pts/0 ]; echo controlling >/dev/tty; read -r line; echo "got $line"'
	console_listen
	create_container --console-socket "$CONSOLE_SOCKET"
	cleat start "$ID"
	wait_output $'/dev/pts/0\r\n/dev/pts/0\r\n/dev/pts/0\r\n25 81\r\n1000:5\r\ncontrolling' "$CONSOLE_OUT"
	console_send typed
	wait_output 'got typed' "$CONSOLE_OUT"
	assert_file "$OUT" ''
}

@test "with a terminal, nothing keeps the caller's pipes open" {
	config '.process.terminal = true'
	use_userns
	config_apply
	console_listen
	assert_equal "$(cleat create --console-socket "$CONSOLE_SOCKET" "$ID" 2>&1)" ''
	cleat start "$ID"
	console_send 'echo $((6 * 7))'
	wait_output 42 "$CONSOLE_OUT"
}

@test "long state and socket paths do not stop the terminal" {
	printf -v long '%0120d' 0
	console_listen
	mkdir "$WORK/$long"
	mv "$CONSOLE_SOCKET" "$WORK/$long/socket"
	STATE=$WORK/$long/state ID=$ID-$long
	config '.process.terminal = true'
	set_command tty
	start_container --console-socket "$WORK/$long/socket"
	wait_output /dev/pts/0 "$CONSOLE_OUT"
}

@test "exec gets a terminal only when it asks, and /dev/console stays the first process's" {
	config '.process.terminal = true'
	set_command sleep 1000
	console_listen
	start_container --console-socket "$CONSOLE_SOCKET"
	run_cleat exec "$ID" tty </dev/null
	assert_output 'not a tty'

	console_listen
	jq -n '{terminal: true, consoleSize: {height: 10, width: 110}, cwd: "/", user: {uid: 7, gid: 7}, args: ["/bin/sh", "-c",
		"tty; stty size; stat -c %u $(tty); [ /dev/console -ef /dev/pts/0 ] && echo kept"]}' >"$WORK/process.json"
	cleat exec --detach --console-socket "$CONSOLE_SOCKET" --process "$WORK/process.json" "$ID"
	wait_output $'/dev/pts/1\r\n10 110\r\n7\r\nkept' "$CONSOLE_OUT"
}

@test "run relays the caller's terminal, follows its size and restores it" {
	open_user_terminal
	config '.process.terminal = true'
	set_command sh -c 'trap "stty size" WINCH; trap "exit 3" INT; read -r line; echo "got $line"; stty size
		sleep 1000 & while :; do wait; done'
	cleat_on_terminal run "$ID"
	wait_status running
	console_send typed
	wait_output $'got typed\r\n31 97'
	refute test "$(stty -F "$TTY" -g)" = "$SETTINGS"
	stty -F "$TTY" rows 50 cols 132
	wait_output '50 132'
	console_send $'\003'
	wait_exit "$RUNTIME"
	assert_status 3
	assert_restored
}

@test "the caller's terminal is restored after a kill and after a failed start" {
	open_user_terminal
	config '.process.terminal = true'
	set_script 'echo ready; exec sleep 1000'
	cleat_on_terminal run "$ID"
	wait_output ready
	cleat kill "$ID" KILL
	wait_exit "$RUNTIME"
	assert_status 137
	assert_restored

	config '.hooks.startContainer = [{path: "/bin/false"}]'
	cleat_on_terminal run "$ID"
	wait_exit "$RUNTIME"
	assert_failure
	wait_output startContainer
	assert_restored
}

@test "exec --tty relays the caller's terminal and restores it" {
	set_command sleep 1000
	start_container
	open_user_terminal
	cleat_on_terminal exec --tty "$ID" sh -c 'tty; stty size; read -r code; exit $code'
	wait_output $'/dev/pts/0\r\n31 97'
	console_send 5
	wait_exit "$RUNTIME"
	assert_status 5
	assert_restored
}

@test "a terminal relayed to files loses no output and sees the end of its input" {
	config '.process.terminal = true'
	set_script 'wc -l >/dev/shm/count; seq 20000; cat /dev/shm/count'
	run_container <<<$'one\ntwo'
	assert_success
	assert_match "${output: -30}" $'19999\n20000\n2$'
}

@test "without a terminal, the caller's is not the program's controlling terminal" {
	open_user_terminal
	config '.process.consoleSize = {height: 5, width: 5}'
	set_script 'echo "controlling: $(cut -d " " -f 7 /proc/self/stat) size: $(stty size)"'
	cleat_on_terminal run "$ID"
	wait_exit "$RUNTIME"
	wait_output 'controlling: 0 size: 31 97'
}

@test "a terminal with nowhere to go is refused" {
	config '.process.terminal = true'
	run_cleat create "$ID"
	assert_error console-socket
	run_container --detach
	assert_error console-socket
	run_cleat create --console-socket "$WORK/absent" "$ID"
	assert_error "$WORK/absent"
	config 'del(.mounts[] | select(.type == "devpts"))'
	run_container </dev/null
	assert_error /dev/pts
	assert_nothing_left
}
