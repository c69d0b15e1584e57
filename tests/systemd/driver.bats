#!/usr/bin/env bats
# The systemd cgroup driver, in a guest with either cgroup version.
# shellcheck disable=SC2030,SC2031 # each test changes the harness's variables for itself alone

load ../integration/helpers

MIB=1048576

setup() {
	harness_setup
	require guest
	require path /run/systemd/system
	SYSTEMCTL=(systemctl)
	use_scope system.slice /system.slice
}

# SLICE ITS-CGROUP
use_scope() {
	UNIT=test-$ID.scope CGROUP=$2/test-$ID.scope
	config ".linux.cgroupsPath = \"$1:test:$ID\""
}

# Only create gets the flag, as with engines.
create_in_scope() {
	GLOBAL_FLAGS=--systemd-cgroup create_container
}

# NAME=VALUE...
assert_properties() {
	local names=("${@%%=*}") property
	capture "${SYSTEMCTL[@]}" show "${names[@]/#/--property=}" "$UNIT"
	for property; do assert_line "$property"; done
}

# V1-FILE V1-CONTENT V2-FILE V2-CONTENT
assert_either() {
	if cgroup_v2; then assert_cgroup "$3" "$4"; else assert_cgroup "$1" "$2"; fi
}

# A reload alone may leave the files as they are. A changed property makes systemd write them all, before it answers.
reload() {
	"${SYSTEMCTL[@]}" daemon-reload
	"${SYSTEMCTL[@]}" set-property --runtime "$UNIT" MemoryLow=4096
	assert_properties ActiveState=active
}

use_user_manager() {
	require cgroup v2
	systemctl start "user@$TEST_UID"
	# shellcheck disable=SC2034 # for the harness
	USER_RUNTIME_DIR=/run/user/$TEST_UID
	SYSTEMCTL=(as_user systemctl --user)
	USER_SLICE=/user.slice/user-$TEST_UID.slice/user@$TEST_UID.service/user.slice
}

# SOCKET...: from here on, `cleat` finds nobody listening there.
hide() {
	RUN_AS=(unshare --mount sh -ec 'for socket in $0; do mount --bind /dev/null "$socket"; done; exec "$@"' "$*"
		"${RUN_AS[@]}")
}

# Major 60 is kept free of drivers, so opening a node says whether the cgroup let it through.
PROBE='true <>/dev/null; for node in 0 1; do
	case $( (true </dev/c$node) 2>&1) in *"not permitted"*) echo denied ;; *) echo allowed ;; esac; done'

@test "the container is in a delegated scope, which delete takes away" {
	use_scope test-nested.slice /test.slice/test-nested.slice
	defer systemctl stop test.slice
	config '.annotations = {"org.systemd.property.TimeoutStopSec": "7",
		"org.systemd.property.Before": "[\"a.service\"]"}'
	create_in_scope
	assert_properties ActiveState=active Delegate=yes "ControlGroup=$CGROUP" TimeoutStopUSec=7s Before=a.service
	local hierarchy
	for hierarchy in "${HIERARCHIES[@]}"; do assert_file "$hierarchy$CGROUP/cgroup.procs" "$PID"; done
	cleat delete --force "$ID"
	assert_properties LoadState=not-found
}

@test "a name that systemd escapes, a fraction of a second and I/O accounting all work" {
	UNIT=_$ID.scope CGROUP=/_memory.slice/__$ID.scope
	defer systemctl stop memory.slice
	config ".linux.cgroupsPath = \"memory.slice::_$ID\" | .linux.resources.pids.limit = 9
		| .annotations = {\"org.systemd.property.TimeoutStopSec\": \"1.5\"}"
	create_in_scope
	assert_cgroup cgroup.procs "$PID"
	assert_cgroup pids.max 9
	assert_properties TimeoutStopUSec=1.500000s
	if cgroup_v2; then assert_properties IOAccounting=yes; else assert_properties BlockIOAccounting=yes; fi
	cleat delete --force "$ID"
	assert_properties LoadState=not-found
}

@test "limits and device rules survive a reload, as created and as updated" {
	config ".linux.devices = [0, 1 | {path: \"/dev/c\(.)\", type: \"c\", major: 60, minor: .}]
		| .linux.resources = {memory: {limit: (64 * $MIB), swap: (96 * $MIB)}, pids: {limit: 20},
			cpu: {shares: 2048, quota: 40000, period: 50000, cpus: \"0\"},
			devices: [{allow: true, type: \"c\", major: 60, minor: 0, access: \"r\"}]}"
	create_in_scope
	reload
	assert_either memory.limit_in_bytes $((64 * MIB)) memory.max $((64 * MIB))
	assert_either memory.memsw.limit_in_bytes $((96 * MIB)) memory.swap.max $((32 * MIB))
	assert_either cpu.shares 2048 cpu.weight 174
	assert_either cpu.cfs_quota_us 40000 cpu.max '40000 50000'
	assert_cgroup cpuset.cpus 0
	assert_cgroup pids.max 20
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_output allowed denied

	cleat update --resources - "$ID" <<<"{\"memory\": {\"limit\": $((128 * MIB)), \"swap\": $((136 * MIB))},
		\"cpu\": {\"period\": 80000}, \"pids\": {\"limit\": -1},
		\"devices\": [{\"allow\": true, \"type\": \"c\", \"major\": 60, \"minor\": 1, \"access\": \"r\"}]}"
	reload
	assert_either memory.limit_in_bytes $((128 * MIB)) memory.max $((128 * MIB))
	assert_either memory.memsw.limit_in_bytes $((136 * MIB)) memory.swap.max $((8 * MIB))
	assert_either cpu.shares 2048 cpu.weight 174
	assert_either cpu.cfs_quota_us 40000 cpu.max '40000 80000'
	assert_cgroup pids.max max
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_output denied allowed
}

@test "a device rule with a minor number but no major is set" {
	config '.linux.devices = [0, 1 | {path: "/dev/c\(.)", type: "c", major: 60, minor: .}]
		| .linux.resources.devices = [{allow: true, type: "c", minor: 1, access: "r"}]'
	create_in_scope
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_output denied allowed
	cgroup_v2 || file_has "$ERR" 'lasts only until a reload'
}

@test "unified keys survive a reload, whether or not systemd knows them" {
	require cgroup v2
	config ".linux.resources += {cpu: {idle: 1}, hugepageLimits: [{pageSize: \"2MB\", limit: (2 * $MIB)}],
		unified: {\"memory.high\": \"48M\", \"memory.oom.group\": \"1\", \"io.weight\": \"default 70\"}}"
	create_in_scope
	reload
	assert_cgroup memory.high $((48 * MIB))
	assert_cgroup memory.oom.group 1
	assert_cgroup io.weight 'default 70'
	assert_cgroup cpu.idle 1
	assert_cgroup hugetlb.2MB.max $((2 * MIB))
}

@test "an update leaves alone what systemd has only roughly" {
	create_in_scope
	cleat update --cpu-quota 1050 --cpu-period 100000 "$ID"
	! cgroup_v2 || cleat update --resources - "$ID" <<<'{"unified": {"memory.oom.group": "1", "pids.max": "0"}, "cpu": {"idle": 1}}'
	cleat update --memory 64M "$ID"
	assert_either cpu.cfs_quota_us 1050 cpu.max '1050 100000'
	cgroup_v2 || return 0
	assert_cgroup memory.oom.group 1
	assert_cgroup cpu.idle 1
	assert_cgroup pids.max 0
}

@test "a paused container stays so through an update, and can be deleted" {
	set_command sleep 999
	create_in_scope
	cleat start "$ID"
	cleat pause "$ID"
	cleat update --pids-limit 9 "$ID"
	assert_state paused
	assert_properties TasksMax=9
	cleat resume "$ID"
	assert_state running
	cleat pause "$ID"
	cleat delete --force "$ID"
	assert_properties LoadState=not-found
}

@test "the default name can be used again at once, and an OOM kill leaves no failed unit" {
	UNIT=cleat-$ID.scope
	config 'del(.linux.cgroupsPath)'
	set_command cat /proc/self/cgroup
	config 'del(.linux.namespaces[] | select(.type == "cgroup"))'
	run_cleat --systemd-cgroup run "$ID"
	assert_output_has ":/system.slice/$UNIT"

	config ".linux.resources.memory = {limit: (16 * $MIB), swap: (16 * $MIB)} | .annotations = {
		\"org.systemd.property.CollectMode\": \"'inactive'\", \"org.systemd.property.OOMPolicy\": \"'kill'\"}"
	set_command dd if=/dev/zero of=/dev/null bs=64M count=1
	run_cleat --systemd-cgroup run "$ID"
	assert_status 137
	assert_properties LoadState=not-found
}

@test "a unit's name that is in use is refused, and its owner is left alone" {
	local first=$ID
	create_in_scope
	new_container second
	config ".linux.cgroupsPath = \"system.slice:test:$first\""
	run_cleat --systemd-cgroup run "$ID"
	assert_error 'not empty'
	config ".linux.cgroupsPath = \"user.slice:test:$first\""
	run_cleat --systemd-cgroup run "$ID"
	assert_error "test-$first.scope" 'of its own'
	assert_state created "$first"
	assert_properties ActiveState=active
}

@test "of two creates that race for one unit, one wins and stays" {
	local first=$ID racers=() winners=() id
	config 'del(.linux.namespaces[] | select(.type == "pid"))'
	for id in "$first" "$first-rival"; do
		background cleat --systemd-cgroup create "$id" 2>/dev/null
		racers+=($!)
	done
	wait_exit "${racers[0]}"
	((status != 0)) || winners+=("$first")
	wait_exit "${racers[1]}"
	((status != 0)) || winners+=("$first-rival")
	assert_equal "${#winners[@]}" 1
	assert_state created "${winners[0]}"
	assert_properties ActiveState=active
}

@test "a bad path, a bad property and a missing bus each say what to do, and leave nothing" {
	hide /run/dbus/system_bus_socket /run/systemd/private
	run_cleat --systemd-cgroup run "$ID"
	RUN_AS=()
	assert_error 'cannot reach systemd on the system bus' 'leave out --systemd-cgroup'
	config '.annotations = {"org.systemd.property.Nonesuch": "true"}'
	run_cleat --systemd-cgroup run "$ID"
	assert_error Nonesuch org.systemd.property
	config '.linux.cgroupsPath = "/a/b"'
	run_cleat --systemd-cgroup run "$ID"
	assert_error linux.cgroupsPath slice:prefix:name
	assert_properties LoadState=not-found
	assert_nothing_left
}

@test "with no D-Bus daemon, systemd is reached through its own socket" {
	hide /run/dbus/system_bus_socket
	config '.linux.resources.pids.limit = 20
		| .annotations = {"org.systemd.property.CollectMode": "\"inactive\""}'
	create_in_scope
	assert_properties ActiveState=active TasksMax=20
	assert_cgroup cgroup.procs "$PID"
	cleat update --pids-limit 30 "$ID"
	assert_properties TasksMax=30
	cleat delete --force "$ID"
	assert_properties LoadState=not-found
}

@test "with no D-Bus daemon, a user's systemd is reached through its own socket" {
	use_user_manager
	use_rootless
	use_scope '' "$USER_SLICE"
	config '.linux.resources.pids.limit = 20'
	RUN_AS+=(env "DBUS_SESSION_BUS_ADDRESS=unix:path=$WORK/none")
	create_in_scope
	assert_properties ActiveState=active TasksMax=20
	cleat exec "$ID" true
	cleat delete --force "$ID"
	assert_properties LoadState=not-found
}

@test "a user gets limits from their own systemd, also when calling from outside its tree" {
	use_user_manager
	use_rootless
	use_scope '' "$USER_SLICE"
	config ".linux.resources = {memory: {limit: (64 * $MIB)}, pids: {limit: 20}, devices: [{allow: false}]}"
	create_in_scope
	assert_cgroup cgroup.procs "$PID"
	cleat update --pids-limit 30 "$ID"
	reload
	assert_cgroup memory.max $((64 * MIB))
	assert_cgroup pids.max 30

	cleat exec --detach --pid-file "$WORK/pid" "$ID" sleep 999
	assert_file "/proc/$(<"$WORK/pid")/cgroup" "0::$CGROUP"
	run_cleat update --cpuset-cpus 0 "$ID"
	assert_error cpu.cpus 'cpuset controller is not available' Delegate=
	cleat delete --force "$ID"
	assert_properties LoadState=not-found
}

@test "root of a user's namespace, as under Podman, reaches that user's systemd" {
	use_user_manager
	use_user
	RUN_AS+=(unshare --map-root-user --mount)
	use_scope user.slice "$USER_SLICE"
	config '.linux.resources.pids.limit = 20 | (.mounts[] | select(.type == "devpts")).options -= ["gid=5"]'
	create_in_scope
	assert_cgroup cgroup.procs "$PID"
	assert_properties TasksMax=20
	cleat delete --force "$ID"
	assert_properties LoadState=not-found
}

@test "a user without a bus, or on cgroup v1, is told what to do" {
	use_rootless
	use_scope '' /none
	run_cleat --systemd-cgroup run "$ID"
	if cgroup_v2; then
		assert_error "cannot reach systemd on the user's bus" XDG_RUNTIME_DIR
	else
		assert_error 'cgroup v1' cgroupfs
	fi
}
