# A container that a release leaves created, running or paused, and every command of the new build on it.
# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # scripts for the container and for jq; variables of the harness

# The program answers SIGUSR1 with a line and SIGTERM by ending. The hooks write the state that they get.
configure_program() {
	set_script 'trap "echo signalled" USR1; trap exit TERM; sleep 1000 & echo ready; while :; do wait || :; done'
	config --arg log "$BUNDLE.hooks" '.annotations.made = "earlier" | .process.env += ["MADE=earlier"] |
		.linux.resources.pids.limit = 30 | reduce ("poststart", "poststop") as $kind (.; .hooks[$kind] =
			[{path: "/bin/sh", args: ["sh", "-c", "echo \($kind) $(cat) >>\($log)"]}])'
}

# The new `state` and `list` must repeat what the release's `state` says, apart from two keys. Only `list` fills in
# the owner, and the first release printed the config's ociVersion where cleat now prints that of the state's format.
assert_described() { # STATUS
	as_release cleat state "$ID" >"$BUNDLE.state"
	cleat list --format json >"$BUNDLE.list"
	run_cleat state "$ID"
	assert_json --slurpfile old "$BUNDLE.state" --slurpfile list "$BUNDLE.list" --arg status "$1" --argjson pid "$PID" '
		($old[0] | del(.ociVersion, .owner)) as $said | [., $list[0][]] | length == 2 and
		all(. + $said == . and .status == $status and .pid == $pid and .annotations.made == "earlier")'
}

# Has the release make the container, and the new build bring it from that status to running.
take_over() { # created|running|paused
	as_release create_container
	GLOBAL_FLAGS=() # engines name the cgroup driver only to create
	if [[ $1 != created ]]; then
		as_release cleat start "$ID"
		wait_output ready
	fi
	[[ $1 != paused ]] || as_release cleat pause "$ID"
	rm config.json # so that the new build can rely only on what the release stored

	assert_described "$1"
	case $1 in
	created)
		assert_file "$OUT" ''
		cleat start "$ID"
		;;
	paused)
		assert_frozen 1
		cleat resume "$ID"
		;;
	esac
	wait_output ready
}

assert_frozen() { # 0|1
	local REPLY names=(THAWED FROZEN)
	cgroup_v2 || { assert_cgroup freezer.state "${names[$1]}"; return; }
	cgroup_read cgroup.events
	assert_match "$REPLY" "frozen $1"
}

# Runs each command on the running container, and ends with its deletion.
assert_manageable() {
	run_cleat ps --format json "$ID"
	assert_json --argjson pid "$PID" 'length == 2 and any(. == $pid)'
	run_cleat exec "$ID" sh -c 'echo "$MADE"; cat /proc/1/comm /proc/self/cgroup'
	assert_equal "${lines[*]::2}" 'earlier sh'
	assert_equal "${output#*sh$'\n'}" "$(nsenter --target "$PID" --cgroup cat "/proc/$PID/cgroup")"

	assert_cgroup pids.max 30
	cleat update --pids-limit 40 "$ID"
	assert_cgroup pids.max 40
	run_cleat events --stats "$ID"
	assert_json '.data.pids | .current == 2 and .limit == 40'

	cleat pause "$ID"
	assert_frozen 1
	cleat resume "$ID"
	assert_frozen 0
	cleat kill "$ID" USR1
	wait_output signalled

	cleat kill "$ID"
	wait_status stopped
	cleat delete "$ID"
	assert_match "$(<"$BUNDLE.hooks")" $'^poststart [^\n]*"running"[^\n]*\npoststop [^\n]*"stopped"[^\n]*$'
}
