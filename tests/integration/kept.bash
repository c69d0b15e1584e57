# What the tests of kept sandboxes share. Load it after `sandbox`. The sandbox is always called "dev".
#	keep OPTION...		makes it, and sets $KEEPER and $INIT to the pids of its keeper and its PID 1
#	inside ARG...		run_cleat sandbox --in dev ARG...
#	judged_inside ARG...	the same with a report, for assert_report
#	close_kept		deletes it, and checks that nothing is left
# shellcheck shell=bash disable=SC2034,SC2154 # variables shared with the harness and the tests

keep() {
	box --keep dev "$@"
	assert_success
	assert_equal "$output$stderr" ''
	INIT=$(cleat state dev | jq .pid)
	KEEPER=$(($(ps -o ppid= "$INIT")))
}

inside() {
	box --in dev "$@"
}

judged_inside() {
	judged --in dev "$@"
}

runs() {
	! no_process_runs "$1"
}

has_no_sandbox() {
	[[ -z $(cleat list -q) ]]
}

close_kept() {
	run_cleat delete --force dev
	assert_success
	wait_gone "$KEEPER"
	has_no_sandbox
	assert_equal "$(find /sys/fs/cgroup -name 'cleat-sandbox-*')" ''
}
