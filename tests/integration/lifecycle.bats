#!/usr/bin/env bats
# create, start, state, kill, delete, list and run, and what a caller hands to them.
# shellcheck disable=SC2030,SC2031,SC2154 # variables shared with the harness

load helpers
load inspect

# Reports signals until TERM, on which it exits with 7.
set_signal_reporter() {
	set_command sh -c 'for name in HUP INT QUIT USR1 USR2 40; do trap "echo got-$name" $name; done
		trap "exit 7" TERM; sleep 1000 & echo ready; while :; do wait; done'
}

@test "a container is created, started, stopped and deleted, and state follows it" {
	set_signal_reporter
	config '.annotations = {"a.key": "a \"value\"", "empty": ""}'
	create_container
	assert_equal "$(wc -c <"$BUNDLE.pid")" "${#PID}"
	run_cleat state "$ID"
	assert_json --arg id "$ID" --argjson pid "$PID" --arg bundle "$BUNDLE" '.id == $id and .pid == $pid and
		.status == "created" and .bundle == $bundle and .rootfs == $bundle + "/rootfs" and
		.annotations == {"a.key": "a \"value\"", "empty": ""} and (.ociVersion | test("^1\\.")) and
		(.created | test("^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z$")) and has("owner")'
	assert_file "$OUT" ''

	echo 'changes after create have no effect' >config.json
	cleat start "$ID"
	assert_state running
	wait_output ready
	cleat kill "$ID" USR1
	wait_output got-USR1
	run_cleat list --format json
	assert_json --arg id "$ID" --argjson pid "$PID" 'map([.id, .status, .pid]) == [[$id, "running", $pid]]'
	capture "$CLEAT" --root "$WORK/elsewhere" state "$ID"
	assert_error 'container does not exist'
	cleat kill "$ID"
	wait_status stopped
	run_cleat state "$ID"
	assert_json '.pid == 0'
	assert_file "$ERR" ''
	cleat delete "$ID"
	assert_nothing_left
}

@test "a command in the wrong state fails and changes nothing" {
	set_command sleep 1000
	start_container
	run_cleat create "$ID"
	assert_error "$ID" exists
	run_cleat start "$ID"
	assert_error running
	run_cleat delete "$ID"
	assert_error running
	run_cleat state "$ID"
	assert_json --argjson pid "$PID" '.status == "running" and .pid == $pid'

	cleat kill "$ID" KILL
	wait_status stopped
	run_cleat kill "$ID" KILL
	assert_error 'container not running'
	run_cleat start "$ID"
	assert_error stopped
	run_cleat kill --all "$ID" KILL
	assert_success
	cleat delete "$ID"

	for command in state start kill delete; do
		run_cleat "$command" "$ID"
		assert_error 'container does not exist'
	done
	run_cleat delete --force "$ID"
	assert_success
	assert_equal "$output$stderr" ''
}

@test "a created container can be killed or deleted, and its program never runs" {
	set_command echo ran
	create_container
	cleat kill "$ID" KILL
	wait_status stopped
	cleat delete "$ID"
	assert_file "$OUT" ''

	create_container
	cleat delete --force "$ID"
	assert_nothing_left
	assert_file "$OUT" ''
}

@test "run relays stdio, returns the exit status and removes the container unless told to keep it" {
	set_script 'read -r line; echo "out $line"; echo err >&2; exit 42'
	run_container <<<text
	assert_failure 42
	assert_output 'out text'
	assert_equal "$stderr" err
	assert_nothing_left

	run_container --keep <<<again
	assert_failure 42
	assert_state stopped
}

@test "run forwards signals, and returns 128 plus the signal that killed the program" {
	set_signal_reporter
	OUT=$WORK/out
	background cleat run "$ID" >"$OUT"
	runtime=$!
	wait_output ready
	for name in HUP INT QUIT USR1 USR2 40; do
		kill "-$name" "$runtime"
		wait_output "got-$name"
	done
	kill -TERM "$runtime"
	wait_exit "$runtime"
	assert_status 7

	background cleat run "$ID" >"$OUT"
	runtime=$!
	wait_output ready
	cleat kill "$ID" KILL
	wait_exit "$runtime"
	assert_status 137
	assert_nothing_left
}

@test "the bundle and its root may be given by relative, absolute or linked paths" {
	echo here >"$ROOTFS/marker"
	set_command cat /marker
	ln -s "$BUNDLE" "$WORK/link with space"
	cd "$WORK"
	run_container --bundle 'link with space' --pid-file relative.pid
	assert_output here
	[[ -s $WORK/relative.pid ]]

	mv "$ROOTFS" "$WORK/moved"
	ln -s moved "$WORK/root-link"
	config --arg root "$WORK/root-link/" '.root.path = $root'
	run_container --bundle "$BUNDLE"
	assert_output here
}

@test "a detached container outlives its caller's session, and is no child of the runtime" {
	set_command sleep 1000
	config_apply
	setsid --wait setpriv --pdeathsig KILL "$CLEAT" --root "$STATE" create --pid-file "$WORK/pid" "$ID" \
		</dev/null &>"$WORK/out"
	read_file "$WORK/pid" && PID=$REPLY
	cleat start "$ID"
	assert_state running
	assert_field Name sleep
	assert_field NSsid "$PID 1"
	process_field PPid
	refute test "/proc/$REPLY/exe" -ef "$CLEAT"
	list_new_processes
	assert_equal "${FOUND[*]}" "$PID"
}

@test "closed standard descriptors do not disturb a run" {
	set_script 'echo ran >>/mnt/log'
	mkdir "$WORK/shared"
	add_mount none "$WORK/shared" /mnt bind
	config_apply
	cleat run "$ID" <&-
	cleat run "$ID" >&-
	cleat run "$ID" <&- >&- 2>&-
	assert_table "$WORK/shared/log" ran ran ran
}

@test "only the standard and the preserved descriptors reach the program" {
	add_helper process-facts
	set_script 'process-facts descriptors; [ ! -e /dev/fd/4 ] || cat <&4'
	echo four >"$WORK/four"
	run_container 4<"$WORK/four" 9</
	assert_output 'open: 0 1 2'
	config_apply
	capture bash -c '"$@" 3</dev/null 4<"$0" 5</' "$WORK/four" "$CLEAT" --root "$STATE" run --preserve-fds 2 "$ID"
	assert_output 'open: 0 1 2 3 4' four
	# Podman leaves gaps in the range.
	capture bash -c '"$@" 3<&- 4<"$0" 5</' "$WORK/four" "$CLEAT" --root "$STATE" run --preserve-fds 2 "$ID"
	assert_output 'open: 0 1 2 4' four
}

@test "LISTEN_FDS passes sockets only when LISTEN_PID is the runtime, before the preserved ones" {
	add_helper process-facts
	set_script 'process-facts descriptors; echo "${LISTEN_FDS-} ${LISTEN_PID-} ${LISTEN_FDNAMES-}"'
	config_apply
	activate='LISTEN_PID=${0:-$$} LISTEN_FDS=2 LISTEN_FDNAMES=a:b exec "$@" 3</dev/null 4<&3 5<&3 6<&3'
	capture bash -c "$activate" '' "$CLEAT" --root "$STATE" run --preserve-fds 1 "$ID"
	assert_output 'open: 0 1 2 3 4 5' '2 1 a:b'
	capture bash -c "$activate" 1 "$CLEAT" --root "$STATE" run "$ID"
	assert_output 'open: 0 1 2' '  '
}

@test "NOTIFY_SOCKET hears when the program is ready, from run and from start" {
	require tool socat
	add_helper notify-ready
	set_script 'notify-ready; exec sleep 1000'
	config '.process.user = {uid: 1000, gid: 1000}'
	background socat -u "UNIX-RECV:$WORK/notify" - >"$WORK/heard"
	wait_for test -S "$WORK/notify"
	export NOTIFY_SOCKET=$WORK/notify
	start_container
	wait_output READY=1 "$WORK/heard"
	wait_output "MAINPID=$PID" "$WORK/heard"
	cleat delete --force "$ID"

	create_container
	cleat start "$ID"
	wait_output "MAINPID=$PID" "$WORK/heard"
}

@test "--pidfd-socket delivers a descriptor that signals the process" {
	set_command sleep 1000
	background "$HELPERS/fd-receiver" pidfd "$WORK/first.sock" >"$WORK/first"
	background "$HELPERS/fd-receiver" pidfd "$WORK/exec.sock" 9 >"$WORK/exec"
	wait_for test -S "$WORK/first.sock" -a -S "$WORK/exec.sock"
	start_container --pidfd-socket "$WORK/first.sock"
	wait_output "$PID" "$WORK/first"
	run_cleat exec --pidfd-socket "$WORK/exec.sock" "$ID" sleep 1000
	assert_failure
	wait_output exited "$WORK/exec"
	assert_state running
	cleat kill "$ID" KILL
	wait_output exited "$WORK/first"
}

@test "of several racing creates of one id, one wins" {
	set_command sleep 1000
	racers=() winners=0
	for _ in 1 2 3 4; do
		background cleat create "$ID" </dev/null &>>"$WORK/out"
		racers+=($!)
	done
	for racer in "${racers[@]}"; do
		wait_exit "$racer"
		((status != 0)) || winners=$((winners + 1))
	done
	assert_equal "$winners" 1
	cleat start "$ID"
	assert_state running
}

@test "the container never sees the runtime's own file as a writable program" {
	create_container
	assert_equal "$(stat -c %U "/proc/$PID/fd")" root
	[[ ! /proc/$PID/exe -ef $CLEAT ]] || refute test -w "/proc/$PID/exe"
}

@test "a foreground run leaves alone a container that has since taken its id" {
	local first
	set_command sleep 999
	config_apply
	background cleat run "$ID"
	first=$!
	wait_status running
	cleat exec "$ID" true # waits for the lock, which run must not hold when it is stopped
	kill -STOP "$first"
	cleat delete --force "$ID"
	start_container
	kill -CONT "$first"
	wait_exit "$first"
	assert_state running
}

@test "run.oci.pidfd_receiver gets a descriptor of the first process" {
	background "$HELPERS/fd-receiver" pidfd "$WORK/socket" >"$WORK/received"
	wait_for test -S "$WORK/socket"
	config --arg path "$WORK/socket" '.annotations["run.oci.pidfd_receiver"] = $path'
	create_container
	wait_output "$PID" "$WORK/received"
}
