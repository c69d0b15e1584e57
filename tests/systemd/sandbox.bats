# cleat sandbox for a user whose only way to a cgroup is their systemd.
# shellcheck shell=bash disable=SC2034 # variables for the harness

load ../integration/helpers
load ../integration/sandbox

setup() {
	harness_setup
	require guest
	require path /run/systemd/system
	require cgroup v2
	systemctl start "user@$TEST_UID"
	USER_RUNTIME_DIR=/run/user/$TEST_UID
	use_user
}

@test "sandbox: limits come from the user's systemd, unasked" {
	judged --memory 24M --pids 8 -- dd if=/dev/zero of=/dev/null bs=100M count=1
	assert_report '.outcome == "memory-limit" and .peakMemoryBytes > 16e6'
	judged --cpu-time 0.5s -- sh -c 'while :; do :; done'
	assert_report '.outcome == "cpu-limit" and .cpuSeconds >= 0.5'
}

@test "sandbox: the figures outlast the command, though systemd removes an empty scope" {
	local runtime script='echo ready; until [ -e go ]; do sleep 0.1; done; dd if=/dev/zero of=/dev/null bs=100M count=1'
	background cleat sandbox --memory 24M --ro . --report "$WORK/report" -- sh -c "$script" >"$WORK/out"
	runtime=$!
	wait_output ready "$WORK/out"
	kill -STOP "$runtime"
	: >go
	wait_for refute pgrep -fx "sh -c ${script%%;*};.*"
	as_user systemctl --user show --property Version
	kill -CONT "$runtime"
	wait_exit "$runtime"
	capture cat "$WORK/report"
	assert_json '.outcome == "memory-limit" and .peakMemoryBytes > 16e6'
}

@test "sandbox: a kept one gets a cgroup from the user's systemd, for the limits of later commands" {
	box --keep dev
	assert_success
	judged --in dev --memory 24M -- dd if=/dev/zero of=/dev/null bs=100M count=1
	assert_report '.outcome == "memory-limit" and .peakMemoryBytes > 16e6'
	cleat pause dev
	cleat resume dev
	box --in dev -- echo alive
	assert_output alive
	cleat delete --force dev
}
