#!/usr/bin/env bats
# Many commands from 32 threads, with random kills and closes; see scenarios/stress.c. The harness then looks for
# processes, cgroups and state that are left.
# shellcheck disable=SC2034,SC2154 # variables of the harness

load helpers

crowd() { # COMMANDS
	compile_scenarios stress
	client env COMMANDS="$1" "$PROGRAMS/stress" crowd
	assert_success
	assert_nothing_left
	echo "# $output" >&3
}

@test "10,000 commands leave nothing, and each is reported once" {
	crowd 10000
}

@test "so do 1,000 commands of the user's" {
	use_user
	delegate_cgroup
	# The delegated cgroup is no leftover, but any below it are.
	list_cgroups
	CGROUPS_BEFORE=" ${FOUND[*]} "
	crowd 1000
}
