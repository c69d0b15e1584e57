#!/usr/bin/env bats
# Where a container's cgroups are, who is in them, and how they end.

load helpers
load inspect

# PID PATH: in every hierarchy that is mounted.
assert_member() {
	local hierarchy REPLY
	for hierarchy in "${HIERARCHIES[@]}"; do
		read_file "$hierarchy$2/cgroup.procs"
		[[ $'\n'$REPLY$'\n' == *$'\n'$1$'\n'* ]] || fail "process $1 is not in $hierarchy$2" || return
	done
}

assert_no_cgroup() {
	local hierarchy
	for hierarchy in "${HIERARCHIES[@]}"; do [[ ! -e $hierarchy$1 ]] || fail "$hierarchy$1 exists" || return; done
}

drop_namespace() {
	config "del(.linux.namespaces[] | select(.type == \"$1\"))"
}

# PATH: `cleat` runs in that cgroup from here on.
call_from() {
	RUN_AS=(sh -ec 'for dir in $0; do echo 0 >"$dir/cgroup.procs"; done; exec "$@"' "${HIERARCHIES[*]/%/$1}")
}

# PATH: below the container's cgroup, as the container itself might.
make_subgroup() {
	mkdir "${HIERARCHIES[@]/%/$CGROUP$1}"
	cgroup_v2 || cp "/sys/fs/cgroup/cpuset$CGROUP"/cpuset.{cpus,mems} "/sys/fs/cgroup/cpuset$CGROUP$1"
}

# FILE-ON-V1 VALUE FILE-ON-V2 VALUE PATH
write_freezer() {
	cgroup_dir freezer "$5"
	if cgroup_v2; then echo "$4" >"$REPLY/$3"; else echo "$2" >"$REPLY/$1"; fi
}

@test "every hierarchy is joined, and only the parents that were made are removed" {
	cgroup_make "$CGROUP"
	local top=$CGROUP first=$ID
	config ".linux.cgroupsPath = \"$top/made/a//one/\""
	create_container
	assert_member "$PID" "$top/made/a/one"
	cleat delete --force "$ID"
	assert_no_cgroup "$top/made"
	cgroup_read cgroup.procs "$top"

	create_container
	new_container second
	config ".linux.cgroupsPath = \"$top/made/two\""
	create_container
	cleat delete --force "$first"
	assert_no_cgroup "$top/made/a"
	assert_member "$PID" "$top/made/two"
}

@test "a default or relative path starts from the caller's cgroup, however the mounts show it" {
	cgroup_make "$CGROUP"
	cgroup_make "$CGROUP/caller"
	local base=$CGROUP/caller
	! cgroup_v2 || base=$CGROUP
	config 'del(.linux.cgroupsPath)'
	call_from "$CGROUP/caller"
	create_container
	assert_member "$PID" "$base/$ID"
	cleat delete --force "$ID"

	# As in a container without a cgroup namespace: each mount is a folder of the real one.
	config '.linux.cgroupsPath = "a/b"'
	RUN_AS+=(unshare --mount sh -ec 'for dir in $0; do mount --bind "$dir$1" "$dir"; done; shift; exec "$@"'
		"${HIERARCHIES[*]}" "$CGROUP")
	create_container
	assert_member "$PID" "$base/a/b"
	cleat delete --force "$ID"

	# A new cgroup namespace, with the old mounts. On v2 there may be no leaving it.
	! cgroup_v2 || return 0
	call_from "$CGROUP/caller"
	RUN_AS+=(unshare --cgroup)
	create_container
	assert_member "$PID" "$base/a/b"
}

@test "a path with .. stays inside the hierarchy" {
	config ".linux.cgroupsPath = \"/../a/..$CGROUP\""
	create_container
	assert_member "$PID" "$CGROUP"
	assert_no_cgroup /a
}

@test "a path that is the root or is frozen is refused" {
	local path
	for path in / "/$ID/.."; do
		config --arg path "$path" '.linux.cgroupsPath = $path'
		run_container
		assert_error linux.cgroupsPath
	done
	config '.linux.cgroupsPath = "/cgroup.procs"'
	run_container
	assert_error 'control file'

	cgroup_make "$CGROUP"
	write_freezer freezer.state FROZEN cgroup.freeze 1 "$CGROUP"
	config ".linux.cgroupsPath = \"$CGROUP/below\""
	run_container
	assert_error frozen "$CGROUP"
}

@test "a cgroup in use is refused, and one that was taken over outlives its first owner" {
	local first=$ID path=$CGROUP
	create_container
	new_container second
	config ".linux.cgroupsPath = \"$path\""
	run_container
	assert_error 'not empty'
	assert_state created "$first"

	cleat kill "$first" KILL
	wait_status stopped "$first"
	create_container
	cleat delete "$first"
	assert_member "$PID" "$path"
	assert_state created
}

@test "of creates that race for one cgroup, one wins and keeps its own limit" {
	local path=$CGROUP i round ids=() racers winners
	for i in 0 1 2; do
		new_container "racer$i"
		config ".linux.cgroupsPath = \"$path\" | .linux.resources.pids.limit = 2$i"
		drop_namespace pid
		config_apply
		ids+=("$ID")
	done
	for ((round = 0; round < (${#TEST_GUEST} ? 3 : 30); round++)); do
		racers=() winners=()
		for i in 0 1 2; do
			background cleat create --bundle "$WORK/bundle-racer$i" "${ids[i]}" 2>"$WORK/error$i"
			racers+=($!)
		done
		for i in 0 1 2; do
			wait_exit "${racers[i]}"
			if ((status == 0)); then winners+=("$i"); else file_has "$WORK/error$i" 'not empty'; fi
		done
		assert_equal "${#winners[@]}" 1
		assert_cgroup pids.max "2${winners[0]}" "$path"
		assert_state created "${ids[winners[0]]}"
		cleat delete --force "${ids[winners[0]]}"
	done
	assert_nothing_left
}

@test "a create that loses its cgroup to another leaves that cgroup alone" {
	cgroup_hold_lock write
	run_container
	assert_error 'not empty'
	[[ -e $LOCKED && ! -e $STATE/$ID ]]
}

@test "a read lock on a cgroup, which any user can take, keeps no container out" {
	cgroup_hold_lock read
	create_container
	assert_member "$PID" "$CGROUP"
}

@test "a record from an earlier boot leads to no process and no cgroup" {
	drop_namespace pid
	create_container
	# The copy stands for a container of an earlier boot, whose pid, start time and cgroup have come round again.
	local command old=$STATE/old
	cp -a "$STATE/$ID" "$old"
	jq '.bootId = "00000000-0000-4000-8000-000000000000"' "$STATE/$ID/state.json" >"$old/state.json"
	assert_state stopped old
	run_cleat ps --format json old
	assert_json 'length == 0'
	for command in 'kill old KILL' 'pause old' 'exec old true' 'update --pids-limit 5 old'; do
		# shellcheck disable=SC2086 # words
		run_cleat $command
		assert_error 'not running'
	done
	cleat kill --all old KILL
	cleat delete --force old
	assert_state created
	assert_member "$PID" "$CGROUP"

	# The first release stored no boot id.
	assert_equal "$(jq -r .bootId "$STATE/$ID/state.json")" "$(</proc/sys/kernel/random/boot_id)"
	jq 'del(.bootId)' "$STATE/$ID/state.json" >"$WORK/record"
	mv "$WORK/record" "$STATE/$ID/state.json"
	assert_state created
	cleat delete --force "$ID"
	assert_nothing_left
}

@test "a stopped container without a pid namespace spares the next owner of its cgroup" {
	local first=$ID path=$CGROUP
	drop_namespace pid
	set_command true
	run_container --keep
	new_container second
	config ".linux.cgroupsPath = \"$path\""
	create_container
	run_cleat ps --format json "$first"
	assert_json 'length == 0'
	cleat kill --all "$first" KILL
	cleat delete "$first"
	assert_state created
}

@test "pause stops the container, resume continues it, and a paused one can be killed or deleted" {
	set_script 'echo ready; while :; do echo tick; usleep 10000; done'
	start_container
	wait_output ready
	cleat pause "$ID"
	assert_state paused
	read_file "$OUT"
	local before=$REPLY
	run_cleat exec "$ID" true
	assert_error paused
	cleat kill --all "$ID" WINCH
	assert_state paused
	assert_file "$OUT" "$before"

	cleat resume "$ID"
	wait_output "$before"$'\ntick'
	cleat pause "$ID"
	cleat kill "$ID" KILL
	wait_status stopped
	cleat delete "$ID"

	start_container
	cleat pause "$ID"
	cleat delete --force "$ID"
	assert_nothing_left
}

@test "ps and kill --all reach every process, in sub-cgroups too" {
	set_script 'trap "echo init" USR1; echo ready; while :; do sleep 999 & wait || :; done'
	start_container
	wait_output ready
	make_subgroup /sub
	cleat exec --detach --cgroup sub --pid-file "$WORK/pid" "$ID" sleep 999
	local inner=$(($(<"$WORK/pid")))
	assert_member "$inner" "$CGROUP/sub"
	run_cleat ps --format json "$ID"
	assert_json "index($PID) != null and index($inner) != null"

	cleat kill --all "$ID" USR1
	wait_output init
	wait_gone "$inner"
	assert_state running
}

@test "kill --all needs no descriptor for each process" {
	set_script 'for i in $(seq 40); do sleep 999 & done; echo ready; wait; echo ended; exec sleep 999'
	start_container
	wait_output ready
	RUN_AS=(prlimit --nofile=24)
	cleat kill --all "$ID" TERM
	wait_output ended
}

is_frozen() {
	local REPLY
	if cgroup_v2; then cgroup_read cgroup.freeze; else cgroup_read freezer.state; fi
	[[ $REPLY != @(0|THAWED) ]]
}

# SIGNAL ARG...: `cleat ARG...` gets the signal as it is about to signal the first process, which is frozen by then.
interrupt() {
	capture "$HELPERS/signal-at-call" "$(kill -l "$1")" "$CLEAT" --root "$STATE" "${@:2}"
	assert_status $((128 + $(kill -l "$1")))
}

@test "a kill --all that is interrupted does not leave the container paused" {
	require no-sanitizer
	set_command sleep 999
	start_container
	interrupt TERM kill --all "$ID" WINCH
	refute is_frozen

	local next
	for next in "state $ID" "kill $ID WINCH" "exec $ID true" list; do
		interrupt KILL kill --all "$ID" WINCH
		is_frozen
		# shellcheck disable=SC2086 # words
		cleat $next >/dev/null
		refute is_frozen
	done

	# A real pause is not taken for that.
	interrupt KILL kill --all "$ID" WINCH
	cleat pause "$ID"
	interrupt KILL kill --all "$ID" WINCH
	assert_state paused
}

@test "a pause outlasts the mark of a command that was freezing the container" {
	set_command sleep 999
	start_container
	chmod +t "$STATE/$ID/config.json"
	background flock --no-fork "$STATE/$ID/config.json" sh -c 'echo held; exec sleep 999' >"$WORK/holder"
	local holder=$! pause
	wait_output held "$WORK/holder"
	background cleat pause "$ID"
	pause=$!
	has_got_there() { waits_for_lock "$pause" || is_frozen; }
	wait_for has_got_there
	kill "$holder"
	wait_exit "$holder"
	wait_exit "$pause"
	assert_success
	assert_state paused
}

@test "delete --force ends a frozen v1 process that was taken out of all the container's cgroups" {
	require cgroup v1
	local other=/$ID-other folder pid
	cgroup_make "$other"
	set_script 'sleep 999 & echo ready; exec sleep 999'
	start_container
	wait_output ready
	pid=$(grep -vx "$PID" "/sys/fs/cgroup/freezer$CGROUP/cgroup.procs")
	for folder in /sys/fs/cgroup/*"$other"; do echo "$pid" >"$folder/cgroup.procs"; done
	background sleep 999
	local bystander=$!
	folder=/sys/fs/cgroup/freezer$other
	echo "$bystander" >"$folder/cgroup.procs"
	echo FROZEN >"$folder/freezer.state"
	wait_for file_has "$folder/freezer.state" FROZEN
	run_cleat delete --force "$ID"
	local left
	left=$(<"$folder/cgroup.procs")
	echo THAWED >"$folder/freezer.state"
	assert_success
	assert_equal "$left" "$bystander"
	kill "$bystander"
	wait_exit "$bystander"
}

@test "delete --force ends processes that were moved to a frozen v1 cgroup, and names a frozen parent" {
	require cgroup v1
	local freezer=/sys/fs/cgroup/freezer top=$CGROUP pid
	cgroup_make "$top"
	cgroup_make "$top/other"
	config ".linux.cgroupsPath = \"$top/own\""
	set_script 'sleep 999 & echo ready; exec sleep 999'
	start_container
	wait_output ready
	for pid in $(<"$freezer$top/own/cgroup.procs"); do echo "$pid" >"$freezer$top/other/cgroup.procs"; done
	echo FROZEN >"$freezer$top/other/freezer.state"
	wait_for file_has "$freezer$top/other/freezer.state" FROZEN
	cleat delete --force "$ID"
	wait_gone "$PID"
	assert_cgroup freezer.state FROZEN "$top/other"

	start_container
	echo FROZEN >"$freezer$top/freezer.state"
	wait_for file_has "$freezer$top/freezer.state" FROZEN
	run_cleat delete --force "$ID"
	echo THAWED >"$freezer$top/freezer.state"
	assert_error "$freezer$top is frozen"
}

@test "without a pid namespace, what init leaves behind can be killed, and delete ends the rest" {
	drop_namespace pid
	set_command sleep 999
	start_container
	cleat exec --detach --pid-file "$WORK/pid" "$ID" sleep 999
	kill -KILL "$PID"
	wait_status stopped
	cleat kill "$ID" KILL
	wait_gone "$(<"$WORK/pid")"
	cleat kill --all "$ID" KILL
	cleat delete --force "$ID"

	set_script 'sleep 999 & exit'
	start_container
	wait_status stopped
	cleat delete "$ID"
	assert_nothing_left
}

@test "delete --force outruns a fork storm" {
	drop_namespace pid
	config '.linux.resources.pids.limit = 60'
	set_script 'echo ready; storm() { while :; do (storm &) || :; done; }; (storm &); exec sleep 999'
	start_container
	wait_output ready
	crowded() { cgroup_read pids.events && [[ $REPLY != 'max 0' ]]; }
	wait_for crowded
	cleat delete --force "$ID"
	assert_nothing_left
}

@test "delete removes sub-cgroups that are frozen, or deeper than a path can name" {
	create_container
	make_subgroup /sub
	cleat exec --detach --cgroup sub "$ID" sleep 999
	write_freezer freezer.state FROZEN cgroup.freeze 1 "$CGROUP/sub"
	local name
	printf -v name '%0200d' 0
	cgroup_dir pids
	(cd "$REPLY" && mkdir -p "$(printf "$name/%.0s" {1..30})")
	cleat delete --force "$ID"
	assert_nothing_left
}

@test "exec --cgroup stays below the container's, and exec follows init when the top takes no process" {
	create_container
	make_subgroup /sub
	run_cleat exec --cgroup ../x "$ID" true
	assert_error --cgroup '".."'
	run_cleat exec --cgroup missing "$ID" true
	assert_error "$CGROUP/missing"
	run_cleat exec --cgroup nonesuch:sub "$ID" true
	assert_error 'unknown controller nonesuch'

	if cgroup_v2; then
		echo "$PID" >"/sys/fs/cgroup$CGROUP/sub/cgroup.procs"
		echo +memory >"/sys/fs/cgroup$CGROUP/cgroup.subtree_control"
		run_cleat exec "$ID" cat /proc/self/cgroup
		assert_match "$output" '0::.*/sub$'
	else
		run_cleat exec --cgroup pids,memory:sub "$ID" grep /sub /proc/self/cgroup
		assert_equal "${#lines[@]}" 2
		assert_output_has :pids: :memory:
	fi
}

@test "a cgroup mount shows the container its own limits, read-only" {
	local file=/sys/fs/cgroup/pids/pids.max
	# Without a cgroup namespace, v2 shows the whole tree, to match /proc/self/cgroup.
	! cgroup_v2 || file=/sys/fs/cgroup$CGROUP/pids.max
	config '.linux.resources.pids.limit = 23'
	drop_namespace cgroup
	set_script "cat $file; echo 24 >$file"
	run_container
	assert_output 23
	assert_stderr_has 'Read-only file system'

	file=${file/$CGROUP/}
	config '.linux.namespaces += [{type: "cgroup"}]'
	set_script "cat $file; cut -d: -f3 /proc/self/cgroup | sort -u; echo 24 >$file"
	run_container
	assert_output 23 /
	assert_stderr_has 'Read-only file system'
}

@test "a writable cgroup mount in a cgroup namespace is delegated, but its limits are not" {
	require cgroup v2
	drop_namespace cgroup
	config '.linux.namespaces += [{type: "cgroup"}] | .process.user = {uid: 1234, gid: 1234}
		| (.mounts[] | select(.type == "cgroup")).options -= ["ro"]'
	set_script 'cd /sys/fs/cgroup; mkdir own; echo 0 >own/cgroup.procs; stat -c %u . cgroup.procs pids.max'
	run_container
	assert_success
	assert_output 1234 1234 0
}

@test "with cgroups disabled nothing is joined, and a limit is refused" {
	GLOBAL_FLAGS=--cgroup-manager=disabled create_container
	assert_equal "$(<"/proc/$PID/cgroup")" "$(</proc/$$/cgroup)"
	run_cleat update --pids-limit 5 "$ID"
	assert_error pids.limit 'cgroups disabled'
	run_cleat pause "$ID"
	assert_error 'no freezer'
	cleat delete --force "$ID"

	config '.linux.resources.pids.limit = 5'
	run_cleat --cgroup-manager disabled run "$ID"
	assert_error pids.limit 'cgroups disabled'
}

@test "a rootless container goes without cgroups, unless it asks for a limit or a path" {
	use_rootless
	config 'del(.linux.cgroupsPath) | .linux.resources = {devices: [{allow: false, access: "rwm"}], pids: {limit: -1}}'
	set_command echo fine
	run_container
	assert_success
	assert_output fine

	config '.linux.resources.pids.limit = 5'
	run_container
	assert_error linux.resources.pids.limit delegated
	config "del(.linux.resources) | .linux.cgroupsPath = \"$CGROUP\""
	run_container
	assert_error linux.cgroupsPath 'permission denied'
}

@test "a rootless container gets its limits in a delegated cgroup" {
	use_rootless
	delegate_cgroup
	CGROUP=$USER_CGROUP/box
	config ".linux.cgroupsPath = \"$CGROUP\" | .linux.resources = {pids: {limit: 7}, devices: [{allow: false}]}"
	create_container
	assert_member "$PID" "$CGROUP"
	assert_cgroup pids.max 7
	cleat update --pids-limit 1 "$ID"
	run_cleat exec "$ID" sh -c 'true & wait'
	assert_failure
	cleat delete --force "$ID"
	assert_no_cgroup "$CGROUP"
}

@test "a cgroup of the host's that happens to have the container's name is not taken over" {
	config 'del(.linux.cgroupsPath)'
	cgroup_make "/$ID"
	run_container
	assert_error "/$ID exists already"
	cgroup_dir pids "/$ID"
	[[ -d $REPLY ]]
}
