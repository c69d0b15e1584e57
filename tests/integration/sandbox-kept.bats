# Kept sandboxes: what depends on cgroups. tests/sandbox/kept*.bats have the rest.
# shellcheck shell=bash disable=SC2016,SC2154 # scripts for the sandbox; variables of the harness

load helpers
load sandbox
load kept

hog() { # MEBIBYTES
	echo "dd if=/dev/zero of=/dev/null bs=$1M count=1 2>/dev/null"
}

limits_of_a_command() {
	keep
	inside -- sh -c 'sleep 1001 &'

	judged_inside --memory 24M -- sh -c "setsid sleep 1002 & $(hog 100); sleep 1002"
	assert_status 137
	assert_report '.outcome == "memory-limit" and .peakMemoryBytes > 16e6'
	judged_inside --cpu-time 0.5s -- sh -c 'setsid sleep 1002 & (while :; do :; done &); sleep 1002'
	assert_status 137
	assert_report '.outcome == "cpu-limit" and .cpuSeconds >= 0.5'
	no_process_runs 'sleep 1002'

	judged_inside --pids 3 -- sh -c 'sleep 1003 & sleep 1003 & echo three; sleep 1003 & echo four'
	assert_output three
	assert_report '.denied[0].target == "pids"'

	judged_inside -- true
	assert_report '.outcome == "exited" and .cpuSeconds < 0.4 and .peakMemoryBytes < 16e6 and .denied == []'
	runs 'sleep 1001'
	close_kept
}

@test "kept: a limit ends one command's tree, and a report counts one command" {
	require controller memory pids
	for_both limits_of_a_command delegated
}

limits_of_the_whole() {
	keep --memory 64M --pids 4 --report "$WORK/whole"
	inside -- sh -c 'sleep 1001 &'
	judged_inside --memory 1G -- sh -c "$(hog 200); sleep 1002"
	assert_report '.outcome == "memory-limit" and .peakMemoryBytes < 80e6'

	# /tmp has half of the memory, so it fills up before that runs out.
	judged_inside -- dd if=/dev/zero of=/tmp/big bs=1M
	assert_report '.exitCode == 1 and .denied[0].target == "tmpSize"'
	judged_inside -- rm /tmp/big
	assert_report '.exitCode == 0 and .denied == []'

	# The first command's shepherd takes one of the four.
	inside --pids 100 -- sh -c 'sleep 1003 & echo three; sleep 1003 & echo four'
	assert_output three
	runs 'sleep 1001'
	close_kept
	capture cat "$WORK/whole"
	assert_json '.outcome == "signaled"'

	keep --pids 2 --report "$WORK/whole"
	inside -- sh -c 'sleep 1 & sleep 1 & wait'
	wait_for no_process_runs 'sleep 1'
	close_kept
	capture cat "$WORK/whole"
	assert_json '.denied[0].target == "pids"'

	keep --pids 2
	inside -- sh -c 'sleep 1001 & exec true'
	inside -- sh -c 'echo one; sleep 1001 & echo two'
	assert_error "cannot start a process in the sandbox" "--pids"
	close_kept

	keep --cpu-time 0.5s
	judged_inside -- sh -c 'while :; do :; done'
	assert_status 137
	assert_report '.outcome == "cpu-limit"'
	wait_for has_no_sandbox
}

@test "kept: the sandbox's limits bound its commands together, and it outlives one that runs out of memory" {
	require controller memory pids
	for_both limits_of_the_whole delegated
}

fork_bomb() {
	keep --pids 200
	inside -- sh -c 'sleep 1001 &'
	judged_inside --pids 64 --timeout 2s -- bash -c 'f() { while :; do f & done; }; f 2>/dev/null & exec sleep 1002'
	assert_report '.outcome == "timeout"'
	run_cleat ps --format json dev
	assert_json 'length == 3'
	close_kept
}

@test "kept: a time limit ends a fork bomb, and spares the rest" {
	require controller pids
	for_both fork_bomb delegated
}

managing() {
	local waiter
	keep --memory 64M
	inside -- sh -c 'sleep 1001 &'
	wait_for runs 'sleep 1001'
	assert_state running dev
	run_cleat ps dev
	assert_output_has 'sleep 1001'
	run_cleat events --stats dev
	assert_json '.id == "dev" and .data.pids.current == 3'
	run_cleat exec dev pgrep -cx sleep
	assert_output 1

	background cleat sandbox --in dev -- sleep 1002
	waiter=$!
	wait_for runs 'sleep 1002'
	cleat pause dev
	assert_state paused dev
	inside -- true
	assert_error "is paused" "cleat resume dev"
	cleat resume dev
	inside -- true
	assert_success

	cleat pause dev
	close_kept
	wait_exit "$waiter"
	assert_status 137

	keep
	cleat pause dev
	kill -TERM "$KEEPER"
	wait_for has_no_sandbox
}

@test "kept: state, ps, events, exec, pause and delete work on it" {
	require controller memory pids
	for_both managing delegated
}

keeper_killed_while_paused() {
	keep
	inside -- sh -c 'sleep 1001 &'
	cleat pause dev
	kill -KILL "$KEEPER"
	wait_gone "$KEEPER"
	box -- true
	no_process_runs 'sleep 1001'
	has_no_sandbox
}

@test "kept: the next sandbox removes a paused one whose keeper was killed" {
	for_both keeper_killed_while_paused delegated
}
