# cleat sandbox for a user whose only way to a cgroup is their systemd.
# shellcheck shell=bash disable=SC2034 # variables for the harness

load ../integration/helpers
load ../integration/sandbox

@test "sandbox: limits come from the user's systemd, unasked" {
	require guest
	require path /run/systemd/system
	require cgroup v2
	systemctl start "user@$TEST_UID"
	USER_RUNTIME_DIR=/run/user/$TEST_UID
	use_user

	judged --memory 24M --pids 8 -- dd if=/dev/zero of=/dev/null bs=100M count=1
	assert_report '.outcome == "memory-limit" and .peakMemoryBytes > 16e6'
	judged --cpu-time 0.5s -- sh -c 'while :; do :; done'
	assert_report '.outcome == "cpu-limit" and .cpuSeconds >= 0.5'
}
