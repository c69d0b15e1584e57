#!/usr/bin/env bats
# The harness itself: the other files prove little unless it notices what goes wrong.

load helpers

@test "harness: queued edits apply in order, and arguments stay text" {
	config --arg name first '.hostname = $name'
	config --arg name '-"second"' '.process.env += ["NAME=\(.hostname) \($name)"]'
	set_command sh -c 'echo "$NAME"; echo "$0" >&2; exit 3' $'a\\b $c'
	run_container
	assert_failure 3
	assert_output 'first -"second"'
	assert_error $'a\\b $c'
}

@test "harness: assertions fail when they should" {
	capture sh -c 'echo one; echo two; echo a >&2; echo b >&2; exit 1'
	assert_output one two
	refute assert_success
	refute assert_failure 2
	refute assert_output one
	refute assert_line on
	refute assert_output_has three one
	refute refute_output_has one three
	refute assert_error a
	refute assert_json .
	WAIT_SECONDS=0 refute wait_for false
}

@test "harness: a cgroup, a mount, a state entry and a process are each found as leftovers" {
	assert_nothing_left
	cgroup_make "$CGROUP"
	mount -t tmpfs tmpfs "$ROOTFS/mnt"
	defer umount "$ROOTFS/mnt"
	mkdir -p "$STATE/@seccomp"
	: >"$STATE/stray"
	defer rm "$STATE/stray"
	background sleep 1000
	WAIT_SECONDS=0 capture assert_nothing_left
	assert_failure
	cgroup_dir pids
	assert_stderr_has "process $!" "cgroup $REPLY" "mount $ROOTFS/mnt" "state $STATE/stray"
	refute assert_stderr_has @seccomp
}

@test "harness: a terminal is served through the console socket" {
	config '.process.terminal = true'
	console_listen
	start_container --console-socket "$CONSOLE_SOCKET"
	console_send 'echo $((6 * 7))'
	wait_output 42 "$CONSOLE_OUT"
}

@test "harness: the user has subordinate ids and a delegated cgroup" {
	require tool newuidmap
	use_rootless
	delegate_cgroup
	config --argjson first "$TEST_SUBID" '.linux.uidMappings += [{containerID: 1, hostID: $first, size: 65536}]'
	set_command cat /proc/self/uid_map
	run_container
	assert_success
	assert_match "$output" "0 +$TEST_UID +1.* 1 +$TEST_SUBID +65536"
	capture as_user cat /proc/self/cgroup
	assert_output_has "$USER_CGROUP/self"
}
