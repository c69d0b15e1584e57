#!/usr/bin/env bats
# More checkpoints of a release's containers. They are slow under emulation, so only the extended suites run them.
# shellcheck disable=SC2016,SC2154 # scripts for the container and for jq; variables of the harness

load ../checkpoint/helpers
load helpers
load restore

@test "upgrade: a release's container is checkpointed and restored by the new build" {
	for_each_release save_and_restore checkpoint
}

restore_terminal() {
	use_checkpoint_config
	use_userns
	[[ ${TEST_GUEST:-} ]] || config '.mounts |= map(select(.destination | startswith("/sys") | not))'
	config '.process.terminal = true |
		.linux.devices = [{path: "/dev/mine", type: "c", major: 1, minor: 5}]'
	set_command sh
	console_listen
	as_release start_container --console-socket "$CONSOLE_SOCKET"
	console_send 'word=remembered; echo set-$?'
	wait_output set-0 "$CONSOLE_OUT"
	as_release checkpoint

	console_listen
	restore --console-socket "$CONSOLE_SOCKET"
	console_send 'echo "$word on $(tty) with $(stat -c %t:%T /dev/mine)" >/dev/tty'
	wait_output "remembered on /dev/pts/0 with 1:5" "$CONSOLE_OUT"
	assert_equal "$(stat -c %u "/proc/$PID")" 100000
	cleat delete --force "$ID"
}

@test "upgrade: a release's checkpoint with a user namespace, a device and a terminal is restored" {
	for_each_release restore_terminal
}
