#!/usr/bin/env bats
# A release's containers under the systemd driver, in a guest with either cgroup version.

load ../integration/helpers
load helpers
load takeover

# shellcheck disable=SC2034 # for the harness
manage_scope() {
	local unit=test-$ID.scope
	use_release_config
	configure_program
	config ".linux.cgroupsPath = \"system.slice:test:$ID\""
	CGROUP=/system.slice/$unit GLOBAL_FLAGS=(--systemd-cgroup)
	take_over created
	cleat update --memory 64M "$ID"
	assert_equal "$(systemctl show --value --property MemoryMax --property MemoryLimit "$unit" | sort | head -n 1)" \
		$((64 << 20))
	assert_manageable
	assert_equal "$(systemctl show --value --property LoadState "$unit")" not-found
}

@test "upgrade: a created container's scope is updated through systemd, and goes at delete" {
	require guest
	require path /run/systemd/system
	for_each_release manage_scope
}
