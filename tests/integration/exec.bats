#!/usr/bin/env bats
# exec: a further process in a running or created container.
# shellcheck disable=SC2034,SC2154 # variables shared with the harness

load helpers
load inspect

start_sleeper() {
	set_command sleep 1000
	start_container
}

# Writes $WORK/process.json for `exec --process`: a minimal process, changed by FILTER.
write_process() { # FILTER
	jq -n '{cwd: "/", env: ["PATH=/bin"], user: {uid: 0, gid: 0}} | '"$1" >"$WORK/process.json"
}

@test "exec relays stdio and signals, and returns the exit status or 128 plus the signal" {
	start_sleeper
	run_cleat exec "$ID" sh -c 'cat; echo err >&2; exit 42' <<<text
	assert_failure 42
	assert_output text
	assert_equal "$stderr" err
	run_cleat exec "$ID" sh -c 'kill -KILL $$'
	assert_failure 137
	assert_state running

	background cleat exec "$ID" sh -c 'trap "exit 9" TERM; sleep 1000 & echo ready; wait' >"$WORK/out"
	runtime=$!
	wait_output ready "$WORK/out"
	kill -TERM "$runtime"
	wait_exit "$runtime"
	assert_status 9
	assert_state running
}

@test "a detached exec is the program itself, in every namespace and cgroup of the container" {
	config '.linux.namespaces = [{type: ("cgroup", "ipc", "mount", "network", "pid", "time", "uts")}]'
	use_userns
	start_sleeper
	cleat exec --detach --pid-file "$WORK/pid" "$ID" sleep 999 </dev/null &>"$WORK/out"
	joined=$(<"$WORK/pid")
	assert_equal "$(wc -c <"$WORK/pid")" "${#joined}"
	assert_field Name sleep "$joined"
	assert_field Uid '100000 100000 100000 100000' "$joined"
	assert_same_namespaces "$PID" "$joined" cgroup ipc mnt net pid time user uts
	assert_file "/proc/$joined/cgroup" "$(<"/proc/$PID/cgroup")"
	[[ /proc/$joined/root -ef $ROOTFS ]]
	list_new_processes
	assert_equal "${#FOUND[@]}" 2
	cleat kill "$ID" KILL
	wait_gone "$joined"
}

@test "exec takes its settings from the config as it was at create, not from the first process" {
	config '.process += {cwd: "/tmp", oomScoreAdj: 200, user: {uid: 1000, gid: 100, additionalGids: [5], umask: 63},
		rlimits: [{type: "RLIMIT_NOFILE", soft: 77, hard: 88}]} | .process.env += ["AAA=bbb"]'
	set_script 'cd /; AAA=changed exec sleep 1000'
	start_container
	rm config.json
	run_cleat exec "$ID" sh -c 'echo $AAA; pwd; id -u; id -G; umask; ulimit -n; cat /proc/self/oom_score_adj
		grep -E "^(Cap(Inh|Eff|Bnd)|NoNew)" /proc/self/status | cut -f2'
	process_field CapBnd
	assert_output bbb /tmp 1000 '100 5' 0077 77 200 0000000000000000 0000000000000000 "$REPLY" 1
}

@test "exec's flags override the config" {
	config '.process.env += ["AAA=old", "KEPT=yes"] | .process.noNewPrivileges = false | .process.capabilities = {}'
	start_sleeper
	run_cleat exec --cwd /etc --env AAA=new --env BBB=b=c --user 1:2 --additional-gids 7 -g 8 --no-new-privs "$ID" \
		sh -c 'pwd; id -u; id -G; grep NoNew /proc/self/status; tr "\0" "\n" </proc/$$/environ | grep -E "AAA|BBB|KEPT" | sort'
	assert_output /etc 1 '2 7 8' $'NoNewPrivs:\t1' AAA=new BBB=b=c KEPT=yes
	run_cleat exec --cap CAP_CHOWN --cap CAP_KILL "$ID" sh -c 'grep -E "^(Cap|NoNew)" /proc/self/status | cut -f2'
	assert_output 00000000000000{00,21,21,21,00} 0
}

@test "exec --process replaces the config's process, groups and capabilities included" {
	config '.process.user.additionalGids = [9] | .process.env += ["AAA=bbb"]'
	start_sleeper
	show='["sh", "-c", "id -G; echo ${AAA-unset}; grep CapBnd /proc/self/status | cut -f2"]'
	write_process ".args = $show"' | .user.additionalGids = [5] | .capabilities.bounding = ["CAP_CHOWN"]'
	run_cleat exec --process "$WORK/process.json" "$ID"
	assert_output '0 5' unset 0000000000000001
	write_process ".args = $show | .capabilities = {}"
	RUN_AS=(setpriv --groups 44)
	run_cleat exec --process "$WORK/process.json" "$ID"
	assert_output 0 unset 0000000000000000
}

@test "exec --process keeps the limits that it does not name" {
	config '.process.rlimits = [{type: ("RLIMIT_NOFILE", "RLIMIT_FSIZE"), soft: 512, hard: 512}]'
	create_container
	write_process '.args = ["sh", "-c", "ulimit -n; ulimit -f"] | .rlimits = [{type: "RLIMIT_NOFILE", soft: 99, hard: 99}]'
	run_cleat exec --process "$WORK/process.json" "$ID"
	assert_output 99 1
}

@test "exec works in a created container, and adds no mounts" {
	create_container
	before=$(<"/proc/$PID/mountinfo")
	for _ in 1 2 3; do
		run_cleat exec "$ID" wc -l /proc/self/mountinfo
		assert_success
		assert_file "/proc/$PID/mountinfo" "$before"
	done
	assert_state created
}

@test "exec refuses a paused container, or with --ignore-paused runs once it is resumed" {
	start_sleeper
	cleat pause "$ID"
	run_cleat exec "$ID" true
	assert_error paused
	assert_status 255
	background cleat exec --ignore-paused "$ID" echo ran >"$WORK/out"
	runtime=$!
	has_joined() { cgroup_dir freezer && mapfile members <"$REPLY/cgroup.procs" && ((${#members[@]} > 1)); }
	wait_for has_joined
	assert_file "$WORK/out" ''
	cleat resume "$ID"
	wait_exit "$runtime"
	assert_success
	assert_file "$WORK/out" ran
}

@test "exec passes only the standard and the preserved descriptors" {
	add_helper process-facts
	start_sleeper
	run_cleat exec "$ID" process-facts descriptors 9</
	assert_output 'open: 0 1 2'
	capture bash -c '"$@" 3<<<three 4</' - "$CLEAT" --root "$STATE" exec --preserve-fds 1 "$ID" \
		sh -c 'process-facts descriptors; cat <&3'
	assert_output 'open: 0 1 2 3' three
	assert_equal "$(cleat exec --user 1000 "$ID" sh -c 'echo reopened >/dev/stdout' | cat)" reopened
}

@test "execCPUAffinity pins exec and not the first process" {
	process_field Cpus_allowed_list $$
	all=$REPLY first=${REPLY%%[,-]*} last=${REPLY##*[,-]}
	[[ $first != "$last" ]] || skip 'needs two CPUs'
	config --arg first "$first" --arg last "$last" '.process.execCPUAffinity = {initial: $first, final: $last}'
	start_sleeper
	assert_field Cpus_allowed_list "$all"
	run_cleat exec "$ID" grep Cpus_allowed_list /proc/self/status
	assert_output $'Cpus_allowed_list:\t'"$last"
	write_process '.args = ["grep", "Cpus_allowed_list", "/proc/self/status"] | .execCPUAffinity.final = "'"$first"'"'
	run_cleat exec --process "$WORK/process.json" "$ID"
	assert_output $'Cpus_allowed_list:\t'"$first"
	write_process '.args = ["grep", "Cpus_allowed_list", "/proc/self/status"] | .execCPUAffinity.initial = "'"$last"'"'
	run_cleat exec --process "$WORK/process.json" "$ID"
	assert_success
	# Before Linux 6.2, entering a cpuset resets the affinity.
	assert_match "${output##*[[:space:]]}" "^($last|$all)\$"
	write_process '.args = ["true"] | .execCPUAffinity.initial = "3-1"'
	run_cleat exec --process "$WORK/process.json" "$ID"
	assert_error execCPUAffinity.initial
}

@test "an exec that cannot start exits with 255, names the cause and writes no pid file" {
	start_sleeper
	refused() {
		run_cleat exec --detach --pid-file "$WORK/pid" "${@:2}"
		assert_error "$1"
		assert_status 255
		refute test -e "$WORK/pid"
	}
	refused 'executable file not found in $PATH' "$ID" absent
	refused 'permission denied' "$ID" /etc/passwd
	refused /absent --cwd /absent "$ID" true
	refused "$WORK/absent.json" --process "$WORK/absent.json" "$ID"
	write_process '.args = ["true"] | .user.uid = "root"'
	refused user.uid --process "$WORK/process.json" "$ID"
	refused 'container does not exist' absent true
	assert_state running
	cleat kill "$ID" KILL
	wait_status stopped
	refused stopped "$ID" true
}

@test "exec takes the container's last pid and enters even a full container, in all of its cgroups" {
	require controller pids
	config '.linux.resources.pids.limit = 2 | .linux.namespaces += [{type: "cgroup"}] | .linux.personality.domain = "LINUX32"'
	start_sleeper
	run_cleat exec "$ID" cat /proc/self/personality
	assert_success
	assert_output 00000008
	run_cleat exec "$ID" ls /proc/self/fd
	assert_output 0 1 2 3

	cleat exec --detach --pid-file "$WORK/pid" "$ID" sleep 999 </dev/null &>"$WORK/out"
	assert_file "/proc/$(<"$WORK/pid")/cgroup" "$(<"/proc/$PID/cgroup")"
	run_cleat exec "$ID" sh -c 'echo ran; (echo forked); true'
	assert_output ran
	assert_stderr_has fork
	assert_cgroup pids.current 2
}

@test "exec says that a container is not running while it is still dying" {
	start_sleeper
	# Init cannot finish exiting until this process is reaped, and its parent is stopped.
	background cleat exec "$ID" sh -c 'echo ready; exec sleep 1000' >"$WORK/out"
	runtime=$!
	wait_output ready "$WORK/out"
	kill -STOP "$runtime"
	wait_for file_has "/proc/$runtime/status" '(stopped)'
	kill -KILL "$PID"
	wait_for refute test -e "/proc/$PID/ns/ipc"
	run_cleat exec "$ID" true
	kill -CONT "$runtime"
	assert_error 'container not running'
	wait_exit "$runtime"
}

@test "exec --process inherits each id and no-new-privileges, unless it says otherwise" {
	config '.process.user = {uid: 7, gid: 8} | .process.noNewPrivileges = true'
	create_container
	show='.args = ["sh", "-c", "id -u; id -g; grep NoNew /proc/self/status | cut -f2"]'
	write_process "$show | .user = {gid: 9}"
	run_cleat exec --process "$WORK/process.json" "$ID"
	assert_output 7 9 1
	write_process "$show | .user = {uid: 9} | .noNewPrivileges = false"
	run_cleat exec --process "$WORK/process.json" "$ID"
	assert_output 9 8 0
}

@test "a rootless container whose root is not the caller gets its priorities, in create and in exec" {
	require tool newuidmap chrt ionice
	use_rootless
	config --argjson first "$TEST_SUBID" --argjson uid "$TEST_UID" --argjson gid "$TEST_GID" '
		def keep($id): [{containerID: 0, hostID: $first, size: 1000}, {containerID: 1000, hostID: $id, size: 1}];
		.linux += {uidMappings: keep($uid), gidMappings: keep($gid)} |
		.process += {scheduler: {policy: "SCHED_IDLE"}, ioPriority: {class: "IOPRIO_CLASS_IDLE"}}'
	mkdir -p "$ROOTFS"/{dev,proc,sys}
	start_sleeper
	cleat exec --detach --pid-file "$WORK/pid" "$ID" sleep 999 </dev/null >"$OUT" 2>"$ERR" || fail "$(<"$ERR")"
	for pid in "$PID" "$(<"$WORK/pid")"; do
		assert_match "$(chrt --pid "$pid")" SCHED_IDLE
		assert_equal "$(ionice --pid "$pid")" idle
	done
}

@test "a rootless container's user can reopen the caller's pipe, in run and in exec" {
	require tool newuidmap
	use_rootless
	config --argjson first "$TEST_SUBID" --argjson uid "$TEST_UID" --argjson gid "$TEST_GID" '
		def map_ids($id): [{containerID: 0, hostID: $id, size: 1}, {containerID: 1, hostID: $first, size: 1000}];
		.linux += {uidMappings: map_ids($uid), gidMappings: map_ids($gid)} | .process.user = {uid: 7, gid: 8}'
	set_script 'echo reopened >/dev/stdout'
	config_apply
	# The pipe has to be the user's own, so the user's shell makes it.
	piped() { capture as_user sh -c '"$@" | cat' sh "$CLEAT" --root "$STATE" "$@" </dev/null; }
	piped run "$ID"
	assert_output reopened
	start_sleeper
	piped exec "$ID" sh -c 'echo reopened >/dev/stdout'
	assert_output reopened
}
