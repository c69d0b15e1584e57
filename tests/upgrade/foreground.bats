#!/usr/bin/env bats
# A release's own process is still running, or was killed, when the new build comes to its container.
# shellcheck disable=SC2016,SC2154 # scripts for the container and for jq; variables of the harness

load ../integration/helpers
load helpers
load takeover

# Sets $RUNTIME to the release's process.
in_foreground() { # ARG...
	OUT=$BUNDLE.out
	: >"$OUT"
	as_release background cleat "$@" </dev/null >"$OUT"
	RUNTIME=$!
	wait_output ready
}

# Succeeds once exactly these hooks have run, in this order.
hooks_ran() { # KIND...
	[[ $(cut -d ' ' -f 1 "$BUNDLE.hooks" | xargs) == "$*" ]]
}

# The program may be ready before its poststart hook has run, so each step waits for the hook too.
end_run() {
	use_release_config
	configure_program
	: >"$BUNDLE.hooks"
	in_foreground run "$ID"
	wait_for hooks_ran poststart
	run_cleat list --format json
	assert_json --arg id "$ID" 'map([.id, .status]) == [[$id, "running"]]'
	cleat kill "$ID" KILL
	wait_exit "$RUNTIME"
	assert_status 137
	assert_nothing_left

	in_foreground run "$ID"
	wait_for hooks_ran poststart poststop poststart
	cleat delete --force "$ID"
	wait_exit "$RUNTIME"
	assert_status 137
	hooks_ran poststart poststop poststart poststop || fail "$(<"$BUNDLE.hooks")"
}

@test "upgrade: a foreground run is listed, killed and deleted, and poststop runs once" {
	require controller pids
	for_each_release end_run
}

# Sets $SANDBOX to its id.
start_sandbox() {
	in_foreground sandbox --pids 10 --report "$BUNDLE.report" -- sh -c 'echo ready; exec sleep 1000'
	SANDBOX=$(cleat list --quiet)
	wait_status running "$SANDBOX"
}

end_sandbox() {
	start_sandbox
	cleat sandbox -- true # must not take it for abandoned
	assert_state running "$SANDBOX"
	cleat kill "$SANDBOX" TERM
	wait_exit "$RUNTIME"
	assert_status 143
	jq -e '.outcome == "signaled" and .signal == 15' "$BUNDLE.report"
	assert_nothing_left

	start_sandbox
	cleat delete --force "$SANDBOX"
	wait_exit "$RUNTIME"
	assert_status 137
}

@test "upgrade: a live sandbox is spared by a new one, and is listed, killed and deleted" {
	require controller pids
	for_each_release end_sandbox
}

abandon_sandbox() {
	local FOUND
	start_sandbox
	kill -KILL "$RUNTIME"
	wait_exit "$RUNTIME"
	wait_status stopped "$SANDBOX"
	list_new_cgroups
	assert_match "${FOUND[*]}" "$SANDBOX"
	cleat sandbox -- true
}

@test "upgrade: the next sandbox removes the state and cgroups of an abandoned one" {
	require controller pids
	for_each_release abandon_sandbox
}

@test "upgrade: a user's sandboxes, live and abandoned, are dealt with like root's" {
	require controller pids
	use_user
	delegate_cgroup
	live_then_abandoned() {
		end_sandbox
		abandon_sandbox
	}
	for_each_release live_then_abandoned
}
