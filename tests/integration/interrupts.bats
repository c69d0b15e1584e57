#!/usr/bin/env bats
# A command that is told to end while it waits, or that runs out of memory, starts nothing and leaves nothing.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # sh and jq programs; variables of the harness

load helpers
load inspect

# Sends SIGTERM to the last background command once CONDITION holds, and waits for it to end.
terminate_when() { # CONDITION...
	local runtime=$!
	wait_for "$@" && kill -TERM "$runtime" && wait_exit "$runtime"
}

# The hook says that it has begun in a file of the root, which hooks on both sides can reach.
hang_in_hook() { # KIND
	local root=$ROOTFS
	[[ $1 != startContainer ]] || root=''
	config --arg kind "$1" --arg file "$root/tmp/$1" '.root.readonly = false |
		.hooks = {($kind): [{path: "/bin/sh", args: ["sh", "-c", ": >\($file); exec /bin/sleep 1000"]}]}'
}

@test "an exec that waits for the container's lock ends on SIGTERM, and runs nothing" {
	set_command sleep 1000
	start_container
	background flock --no-fork "$STATE/$ID" sh -c 'echo held; exec sleep 1000' >"$WORK/holder"
	wait_output held "$WORK/holder"
	background cleat exec "$ID" echo ran >"$WORK/out"
	terminate_when waits_for_lock $!
	assert_status 143
	assert_file "$WORK/out" ''
}

@test "an exec that waits for a paused container ends on SIGTERM, and runs nothing after the resume" {
	set_command sleep 1000
	start_container
	cleat pause "$ID"
	has_members() { cgroup_dir freezer && mapfile members <"$REPLY/cgroup.procs" && ((${#members[@]} == $1)); }
	background cleat exec --ignore-paused "$ID" echo ran >"$WORK/out"
	terminate_when has_members 2
	assert_status 143
	cleat resume "$ID"
	wait_for has_members 1
	assert_file "$WORK/out" ''
}

@test "a run that waits for its config ends on SIGTERM" {
	mkfifo "$WORK/pipe"
	background cleat run --config "$WORK/pipe" "$ID"
	exec {writer}>"$WORK/pipe"
	terminate_when true
	exec {writer}>&-
	assert_status 143
	assert_nothing_left
}

@test "a run that waits for a hook ends on SIGTERM, before the program starts" {
	set_command echo ran
	for kind in prestart createRuntime createContainer startContainer; do
		hang_in_hook "$kind"
		background cleat run "$ID" &>"$WORK/out"
		terminate_when test -e "$ROOTFS/tmp/$kind"
		assert_status 1
		assert_match "$(<"$WORK/out")" '^cleat: [^'$'\n'']*interrupted by SIGTERM[^'$'\n'']*$'
		assert_nothing_left
	done
}

@test "a run that waits for a seccomp agent to read ends on SIGTERM" {
	background "$HELPERS/seccomp-agent" "$WORK/agent" 33 >/dev/null
	wait_for test -S "$WORK/agent"
	kill -STOP $!
	config --arg path "$WORK/agent" '.annotations.large = "x" * 1000000 | .linux.seccomp = {listenerPath: $path,
		defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["acct"], action: "SCMP_ACT_NOTIFY"}]}'
	is_confined() { [[ $(cleat state "$ID") =~ \"pid\":\ *([0-9]+) ]] && assert_field Seccomp 2 "${BASH_REMATCH[1]}"; } 2>/dev/null
	background cleat run "$ID" 2>"$WORK/out"
	terminate_when is_confined
	assert_status 1
	wait_output 'interrupted by SIGTERM' "$WORK/out"
	refute test -e "$STATE/$ID"
}

@test "a run that cannot get the lock to delete its container ends on SIGTERM, and says so" {
	set_command sleep 1000
	background cleat run --pid-file "$WORK/pid" "$ID" 2>"$WORK/out"
	runtime=$!
	wait_status running
	background flock --no-fork "$STATE/$ID" sh -c 'echo held; exec sleep 1000' >"$WORK/holder"
	wait_output held "$WORK/holder"
	kill -KILL "$(<"$WORK/pid")"
	wait_gone "$(<"$WORK/pid")"
	kill -TERM "$runtime"
	wait_exit "$runtime"
	wait_output 'was not deleted' "$WORK/out"
}

@test "after SIGTERM a poststop hook may finish, but not hang" {
	config --arg file "$WORK/hook" '.hooks.poststop = [{path: "/bin/sh",
		args: ["sh", "-c", "kill -TERM $PPID; /bin/sleep 0.3; echo cleaned >\($file); exec /bin/sleep 1000"]}]'
	set_command true
	run_container
	assert_success
	assert_stderr_has 'hooks.poststop[0]' 'interrupted by SIGTERM'
	assert_file "$WORK/hook" cleaned
	assert_nothing_left
}

# The limit on address space grows until the command succeeds. The annotation makes each copy of the record and
# of the config a large allocation, so memory runs out at one stage after another.
starve() { # COMMAND...
	local limit starved=0
	for ((limit = 8; limit < 200; limit += 3)); do
		RUN_AS=(prlimit --as=$((limit << 20)))
		run_cleat "$@" "$ID" </dev/null
		RUN_AS=()
		((status != 0)) || break
		[[ $stderr != *'out of memory'* ]] || ((++starved))
		assert_nothing_left || fail "^^ with $limit MiB: $stderr" || return
	done
	assert_success && ((starved > 2))
}

@test "running out of memory at any stage of run or create leaves nothing" {
	require no-sanitizer
	set_command true
	config '.annotations.large = "x" * 2000000 | 
		.hooks = {prestart: [{path: "/bin/true"}], poststart: [{path: "/bin/true"}], poststop: [{path: "/bin/true"}]}'
	starve run
	cleat delete --force "$ID"
	starve create
}

@test "running out of memory at any stage of sandbox leaves nothing" {
	require no-sanitizer
	require controller pids
	local limit starved=0 large flags=() i
	printf -v large %100000s ''
	for i in {1..10}; do flags+=(--env "LARGE$i=$large"); done
	for ((limit = 8 << 20; limit < 100 << 20; limit += 1 << 19)); do
		capture prlimit --as=$limit "$CLEAT" --root "$STATE" sandbox --pids 9 "${flags[@]}" -- true </dev/null
		((status != 0)) || break
		[[ $stderr != *'out of memory'* ]] || { assert_status 125 && ((++starved)); }
		assert_nothing_left || fail "^^ with $limit bytes: $stderr"
	done
	assert_success
	((starved > 2))
}
