#!/usr/bin/env bats
# What cleat does where Linux 5.14 lacks a feature. Run it with tests/hosts/old-kernel.
# shellcheck disable=SC2154 # variables of the harness

load helpers

@test "newer calls and flags fail as on Linux 5.14, inside a container too" {
	[[ $HOSTTYPE == x86_64 ]] || skip "uses x86-64's system call numbers"
	add_helper syscall-probe
	# fchmodat2, statmount, and then memfd_create of a null name: with MFD_EXEC, and with MFD_CLOEXEC.
	set_command syscall-probe 452 457 319,0,0x10 319,0,1
	run_container
	assert_output ENOSYS ENOSYS EINVAL EFAULT
}

@test "the binary is protected without MFD_EXEC, for root and for a user" {
	create_container
	assert_match "$(readlink "/proc/$PID/exe")" '^/memfd:cleat'
	cleat delete --force "$ID"

	use_rootless
	cp "$CLEAT" "$WORK/own-cleat"
	chown "$TEST_UID" "$WORK/own-cleat"
	CLEAT=$WORK/own-cleat
	create_container
	assert_match "$(readlink "/proc/$PID/exe")" '^/memfd:cleat'
}

@test "a newer memory policy is refused, and nothing is left" {
	require path /sys/devices/system/node/node0
	config '.linux.memoryPolicy = {mode: "MPOL_PREFERRED_MANY", nodes: "0"}'
	set_command true
	run_container
	assert_error linux.memoryPolicy 'the kernel has this mode'
	assert_nothing_left
}

@test "a listener's newer seccomp flag is refused with the version that has it" {
	background "$HELPERS/seccomp-agent" "$WORK/agent" 1 >/dev/null
	wait_for test -S "$WORK/agent"
	config --arg agent "$WORK/agent" '.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", listenerPath: $agent,
		flags: ["SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV"], syscalls: [{names: ["acct"], action: "SCMP_ACT_NOTIFY"}]}'
	set_command true
	run_container
	assert_error linux.seccomp 'needs Linux 5.19'
}

@test "without Landlock, check says so, and a sandbox keeps its other walls" {
	run_cleat check
	assert_output_has 'the kernel does not offer ABI version 2 or later'
	for_both writes_only_where_shared
}
