#!/usr/bin/env bats
# linux.resources: read back from the kernel, and felt in the container.

load helpers

MIB=1048576

resources() {
	config ".linux.resources += {$1}"
}

update() {
	run_cleat update --resources - "$ID" <<<"$1"
}

# V1-FILE V1-CONTENT V2-FILE V2-CONTENT
assert_either() {
	if cgroup_v2; then assert_cgroup "$3" "$4"; else assert_cgroup "$1" "$2"; fi
}

# Sets $disk to its folder in /sys, $number to MAJOR:MINOR, and $device to the same as JSON members.
find_disk() {
	local candidate
	for candidate in /sys/block/*; do [[ ! -e $candidate/device ]] || disk=$candidate; done
	[[ $disk ]] || skip "this machine has no disk"
	number=$(<"$disk/dev")
	device="major: ${number%:*}, minor: ${number#*:}"
}

# Major 60 is kept free of drivers, so opening a node says whether the cgroup let it through.
add_probes() {
	config '.linux.devices = [["c", 0], ["c", 1], ["c", 2], ["b", 0]
		| {path: "/dev/\(.[0])\(.[1])", type: .[0], major: 60, minor: .[1], fileMode: 438}]'
}

# Prints, for each node, which of reading, writing and both are let through.
PROBE='try() { case $(eval "true $1/dev/$node" 2>&1) in *"not permitted"*) ;; *) line="$line $2" ;; esac; }
	for node in c0 c1 c2 b0; do line=$node; try "<" r; try ">" w; try "<>" rw; echo $line; done
	for node in null zero full random urandom ptmx; do true <>/dev/$node; done'

@test "memory, cpu, cpuset and pids limits read back" {
	resources "memory: {limit: (64 * $MIB), swap: (96 * $MIB), reservation: (32 * $MIB)}, pids: {limit: 20},
		cpu: {shares: 2048, quota: 40000, period: 50000, burst: 1000, cpus: \"0\", mems: \"0\"}"
	create_container
	assert_either memory.limit_in_bytes $((64 * MIB)) memory.max $((64 * MIB))
	assert_either memory.memsw.limit_in_bytes $((96 * MIB)) memory.swap.max $((32 * MIB))
	if file_has "$ERR" 'memory.reservation: has no effect'; then
		cgroup_read memory.soft_limit_in_bytes
		((REPLY > 1 << 62))
	else
		assert_either memory.soft_limit_in_bytes $((32 * MIB)) memory.low $((32 * MIB))
	fi
	assert_either cpu.shares 2048 cpu.weight 174
	assert_either cpu.cfs_quota_us 40000 cpu.max '40000 50000'
	assert_either cpu.cfs_burst_us 1000 cpu.max.burst 1000
	assert_cgroup pids.max 20
	assert_cgroup cpuset.mems 0
	file_has "/proc/$PID/status" $'Cpus_allowed_list:\t0\n'
}

@test "zero means unset, and so does a pids limit of 0 before 1.3" {
	config '.ociVersion = "1.0.2-dev"'
	resources 'cpu: {shares: 0, quota: 0, period: 0}, memory: {limit: 0, swap: 0, kernel: 0},
		blockIO: {weight: 0}, pids: {limit: 0}'
	create_container
	assert_either cpu.shares 1024 cpu.weight 100
	assert_either cpu.cfs_quota_us -1 cpu.max 'max 100000'
	assert_cgroup pids.max max
	assert_file "$ERR" ''
}

@test "a kernel memory limit is a warning where the memory limit covers it, and otherwise an error" {
	resources "memory: {kernel: (32 * $MIB)}"
	run_container
	assert_error linux.resources.memory.kernel 'set memory.limit'

	config ".linux.resources.memory.limit = 64 * $MIB"
	create_container
	file_has "$ERR" 'memory.kernel: has no effect'
	assert_either memory.limit_in_bytes $((64 * MIB)) memory.max $((64 * MIB))
	run_cleat update --kernel-memory 16m "$ID"
	assert_success
	assert_stderr_has 'memory.kernel: has no effect'
}

@test "on v2, a field that only tunes what v2 lacks is a warning, and one that confines is an error" {
	require cgroup v2
	find_disk
	resources "memory: {limit: (64 * $MIB), swappiness: 0, disableOOMKiller: true, kernelTCP: $MIB},
		cpu: {realtimePeriod: 500000}, network: {priorities: [{name: \"lo\", priority: 5}]},
		blockIO: {leafWeight: 100, weightDevice: [{$device, weight: 40}]}"
	create_container
	local field
	for field in swappiness disableOOMKiller kernelTCP realtimePeriod 'priorities[0]' leafWeight 'weightDevice[0].weight'; do
		file_has "$ERR" "$field: has no effect" || fail "no warning about $field"
	done
	assert_cgroup memory.max $((64 * MIB))
	update '{"cpu": {"realtimeRuntime": 1000}}'
	assert_error cpu.realtimeRuntime 'cgroup v2'
	update '{"network": {"classID": 1}}'
	assert_error network.classID 'cgroup v2'
	update "{\"memory\": {\"limit\": -1, \"swap\": $MIB}}"
	assert_cgroup memory.swap.max $MIB
}

@test "values that only the kernel's own range or syntax allows are set" {
	resources 'cpu: {shares: 300000, cpus: "0-0:1/1,"}'
	create_container
	assert_either cpu.shares 262144 cpu.weight 10000
	assert_cgroup cpuset.cpus 0
	! cgroup_v2 || return 0
	file_has "$ERR" 'cpu.shares: expected 2 to 262144'
	update '{"memory": {"swappiness": 150}}'
	assert_cgroup memory.swappiness 150
}

@test "the pids limit stops forks, and 0 lets only the first process run" {
	resources 'pids: {limit: 3}'
	set_script 'sleep 99 & sleep 99 & echo two; sleep 99 & echo three'
	run_container
	assert_output two
	assert_stderr_has "can't fork"

	config '.ociVersion = "1.3.0" | .linux.resources.pids.limit = 0'
	set_script 'echo alone; sleep 99 & echo two'
	run_container
	assert_output alone
	assert_stderr_has "can't fork" 'pids.limit: since ociVersion 1.3' '-1 means no limit'
}

@test "the memory limit kills, and events reports it" {
	resources "memory: {limit: (16 * $MIB), swap: (16 * $MIB)}"
	set_command sleep 999
	start_container
	background cleat events --interval 100ms "$ID" >"$WORK/events"
	local events=$!
	wait_output '"stats"' "$WORK/events"
	refute file_has "$WORK/events" '"type":"oom"'

	run_cleat exec "$ID" dd if=/dev/zero of=/dev/null bs=64M count=1
	assert_status 137
	wait_output '"type":"oom"' "$WORK/events"
	cleat delete --force "$ID"
	wait_exit "$events"
	assert_success
}

@test "the cpu quota throttles, and statistics show limits and usage" {
	resources "memory: {limit: (64 * $MIB), swap: (80 * $MIB)}, pids: {limit: 9}, cpu: {quota: 10000, cpus: \"0\"}"
	set_script 'echo busy; while :; do :; done'
	start_container
	wait_output busy
	throttled() { cgroup_read cpu.stat && [[ $REPLY =~ throttled_(usec|time)\ [1-9] ]]; }
	wait_for throttled

	run_cleat events --stats "$ID"
	assert_json ".data | (.cpu | .usage.total > 0 and (.throttling | .throttledPeriods > 0 and .throttledTime > 0))
		and (.memory | .usage.limit == 64 * $MIB and .swap.limit == 80 * $MIB and .usage.usage > 0
			and .raw.pgfault >= 0)
		and .pids == {current: 1, limit: 9} and .cpuset.cpus == [0] and .blkio and .hugetlb
		and .intel_rdt == {} and has(\"network_interfaces\")"
	if cgroup_v2; then
		[[ ! -e /proc/pressure ]] || assert_json '.data.cpu.psi.some | has("avg10") and .total > 0'
	else
		assert_json '.data.cpu.usage.percpu | add > 0'
	fi
}

@test "block I/O is limited and counted for a disk" {
	find_disk
	resources "blockIO: {throttleReadBpsDevice: [{$device, rate: (8 * $MIB)}],
		throttleWriteBpsDevice: [{$device, rate: $MIB}], throttleReadIOPSDevice: [{$device, rate: 200}],
		throttleWriteIOPSDevice: [{$device, rate: 300}]}"
	config ".linux.devices = [{path: \"/dev/disk\", type: \"b\", $device}]
		| .linux.resources.devices += [{allow: true, type: \"b\", $device, access: \"r\"}]"
	create_container
	assert_either blkio.throttle.read_bps_device "$number $((8 * MIB))" \
		io.max "$number rbps=$((8 * MIB)) wbps=$MIB riops=200 wiops=300"
	if ! cgroup_v2; then
		assert_cgroup blkio.throttle.write_bps_device "$number $MIB"
		assert_cgroup blkio.throttle.read_iops_device "$number 200"
		assert_cgroup blkio.throttle.write_iops_device "$number 300"
	fi

	[[ ${TEST_GUEST:-} ]] || return 0 # a real machine's disk is not ours to read
	cleat exec "$ID" dd if=/dev/disk of=/dev/null bs=4096 count=2 iflag=direct
	run_cleat events --stats "$ID"
	assert_json "any(.data.blkio.ioServiceBytesRecursive[];
		.major == ${number%:*} and .op == \"Read\" and .value >= 8192)"
}

@test "block I/O weights go to the bfq scheduler, or without it to v2's own scale" {
	require guest
	find_disk
	resources 'blockIO: {weight: 500}'
	if cgroup_v2 && [[ ! -e /sys/module/bfq ]]; then
		create_container
		assert_cgroup io.weight 'default 4950'
		cleat delete --force "$ID"
	fi

	modprobe bfq || skip "the kernel has no bfq scheduler"
	echo bfq >"$disk/queue/scheduler"
	defer sh -c 'echo none >"$0"' "$disk/queue/scheduler"
	resources "blockIO: {weight: 500, weightDevice: [{$device, weight: 40}]}"
	create_container
	assert_either blkio.bfq.weight_device $'default 500\n'"$number 40" io.bfq.weight $'default 500\n'"$number 40"
}

@test "idle and real-time scheduling are set" {
	resources 'cpu: {idle: 1, shares: 512}'
	create_container
	assert_cgroup cpu.idle 1
	update '{"cpu": {"idle": 0, "shares": 512}}'
	assert_success
	assert_either cpu.shares 512 cpu.weight 59

	update '{"cpu": {"realtimePeriod": 500000}}'
	if cgroup_v2; then
		assert_success
		assert_stderr_has 'realtimePeriod: has no effect'
		update '{"cpu": {"realtimeRuntime": 1000}}'
		assert_error linux.resources.cpu.realtimeRuntime
		return
	elif [[ ! -e /sys/fs/cgroup/cpu/cpu.rt_period_us ]]; then
		assert_error linux.resources.cpu.realtimePeriod
		return
	fi
	assert_cgroup cpu.rt_period_us 500000
	# Real-time can only be had from the parent's share, and a new cgroup has none.
	cgroup_read cpu.rt_runtime_us /
	local share=$REPLY
	update '{"cpu": {"realtimeRuntime": 1000}}'
	if ((share == 0)); then
		assert_error linux.resources.cpu.realtimeRuntime 'every parent'
	else
		assert_cgroup cpu.rt_runtime_us 1000
	fi
}

@test "huge page limits cover reservations too" {
	require controller hugetlb
	require path /sys/kernel/mm/hugepages/hugepages-2048kB
	resources "hugepageLimits: [{pageSize: \"2MB\", limit: (4 * $MIB)}]"
	create_container
	assert_either hugetlb.2MB.limit_in_bytes $((4 * MIB)) hugetlb.2MB.max $((4 * MIB))
	assert_either hugetlb.2MB.rsvd.limit_in_bytes $((4 * MIB)) hugetlb.2MB.rsvd.max $((4 * MIB))
	run_cleat events --stats "$ID"
	assert_json '.data.hugetlb["2MB"].failcnt == 0'
}

@test "what only one cgroup version has is set there and refused on the other" {
	local v1="memory: {swappiness: 7, disableOOMKiller: true, kernelTCP: (2 * $MIB)}"
	local v2="pids: {limit: 5}, unified: {\"pids.max\": \"6\", \"memory.high\": \"32M\",
		\"cgroup.max.depth\": \"1\\n2\\n\"}"
	if cgroup_v2; then resources "$v1"; else resources "$v2"; fi
	run_container
	assert_error linux.resources. 'cgroup v2'

	config '.linux.resources = {}'
	if cgroup_v2; then
		resources "$v2"
		create_container
		assert_cgroup pids.max 6
		assert_cgroup memory.high $((32 * MIB))
		assert_cgroup cgroup.max.depth 2
		update '{"unified": {"nonesuch.max": "1"}}'
		assert_error unified.nonesuch.max 'nonesuch controller is not available'
	else
		resources "$v1"
		! cgroup_has_controller net_cls || resources 'network: {classID: 65537, priorities: [{name: "lo", priority: 5}]}'
		create_container
		assert_cgroup memory.swappiness 7
		assert_cgroup memory.kmem.tcp.limit_in_bytes $((2 * MIB))
		cgroup_read memory.oom_control
		assert_match "$REPLY" 'oom_kill_disable 1'
		cgroup_has_controller net_cls || return 0
		assert_cgroup net_cls.classid 65537
		cgroup_read net_prio.ifpriomap
		assert_match "$REPLY" 'lo 5'
	fi
}

@test "a limit that the kernel refuses names its field and leaves nothing" {
	config ".linux.cgroupsPath = \"$CGROUP/a/b\""
	resources 'cpu: {cpus: "8000"}'
	run_container
	assert_error linux.resources.cpu.cpus 8000
	config '.linux.resources = {hugepageLimits: [{pageSize: "3MB", limit: 1}]}'
	run_container
	assert_error 'linux.resources.hugepageLimits[0]'
	assert_nothing_left
}

@test "update changes only what it names, in an order that the kernel accepts" {
	resources "memory: {limit: (32 * $MIB), swap: (48 * $MIB)}, pids: {limit: 20},
		cpu: {quota: 40000, period: 50000, burst: 30000}"
	create_container
	cleat update --memory 64m --memory-swap 96m --cpu-period 80000 "$ID"
	assert_either memory.limit_in_bytes $((64 * MIB)) memory.max $((64 * MIB))
	assert_either memory.memsw.limit_in_bytes $((96 * MIB)) memory.swap.max $((32 * MIB))
	assert_either cpu.cfs_quota_us 40000 cpu.max '40000 80000'
	assert_either cpu.cfs_burst_us 30000 cpu.max.burst 30000
	assert_cgroup pids.max 20

	update "{\"memory\": {\"limit\": $((16 * MIB)), \"swap\": $((24 * MIB))},
		\"cpu\": {\"quota\": 20000, \"burst\": 5000, \"shares\": 0, \"period\": 0}}"
	assert_success
	assert_either memory.memsw.limit_in_bytes $((24 * MIB)) memory.swap.max $((8 * MIB))
	assert_either cpu.cfs_period_us 80000 cpu.max '20000 80000'
	assert_either cpu.cfs_burst_us 5000 cpu.max.burst 5000

	cleat update --memory-swap 20m --pids-limit -1 "$ID"
	assert_either memory.memsw.limit_in_bytes $((20 * MIB)) memory.swap.max $((4 * MIB))
	assert_cgroup pids.max max

	cleat exec "$ID" dd if=/dev/zero of=/dev/shm/held bs=1M count=4
	update "{\"memory\": {\"limit\": $MIB, \"checkBeforeUpdate\": true}}"
	assert_error memory.limit 'below the current usage'
	assert_either memory.limit_in_bytes $((16 * MIB)) memory.max $((16 * MIB))
}

@test "devices start from deny-all, and the last rule for each access wins" {
	add_probes
	set_script "$PROBE"
	config 'del(.linux.resources)'
	run_container
	assert_success
	assert_output c0 c1 c2 b0

	resources 'devices: [{allow: true, type: "c", major: 60, minor: 0, access: "mwr"},
		{allow: true, type: "c", major: 60, minor: 1, access: "w"},
		{allow: true, type: "c", major: 60, access: "r"},
		{allow: true, type: "b", major: 60, minor: 0, access: "rw"}, {allow: false, type: "b", access: "r"}]'
	run_container
	assert_success
	assert_output 'c0 r w rw' 'c1 r w rw' 'c2 r' 'b0 w'

	resources 'devices: [{allow: true, type: "c", major: 60, access: "rwm"}, {allow: false, type: "c", major: 60, minor: 1}]'
	run_container
	if cgroup_v2; then
		assert_output 'c0 r w rw' c1 'c2 r w rw' b0
	else
		assert_error linux.resources.devices 'cgroup v1 cannot deny "c 60:1 rw"'
	fi
}

@test "a device rule with no access grants nothing, and denies everything" {
	add_probes
	set_script "$PROBE"
	resources 'devices: [{allow: true, type: "c", major: 60, minor: 0}, {allow: true, access: ""},
		{allow: true, type: "c", major: 60, minor: 1, access: "r"}, {allow: true, type: "c", major: 60, minor: 1},
		{allow: true, type: "b", major: 60, minor: 0, access: "rw"}, {allow: false, type: "b", access: ""}]'
	create_container
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_output c0 'c1 r' c2 b0

	update '{"devices": [{"allow": true}]}'
	assert_success
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_output c0 c1 c2 b0
}

@test "the tun device opens with no rule, unless one denies it by number" {
	config '.linux.devices = [{path: "/dev/tun", type: "c", major: 10, minor: 200, fileMode: 438}]'
	# A kernel without the driver says "No such device", which the cgroup has let through too.
	local probe='case $( (true <>/dev/tun) 2>&1) in *"not permitted"*) echo denied ;; *) echo allowed ;; esac'
	set_script "$probe"
	resources 'devices: [{allow: false, access: "rwm"}]'
	run_container
	assert_output allowed
	resources 'devices: [{allow: false, type: "c", major: 10, minor: 200, access: "w"}]'
	run_container
	assert_output denied
	resources 'devices: [{allow: true, access: "rwm"}, {allow: false, type: "c", major: 10, access: "rwm"}]'
	run_container
	assert_output denied
}

@test "a rule that denies a default device gives a warning" {
	resources 'devices: [{allow: false, access: "rwm"}, {allow: false, type: "c", major: 1, minor: 5, access: "rw"}]'
	set_script 'head -c 3 /dev/zero | wc -c'
	run_container
	assert_output 3
	assert_stderr_has 'devices[1]: a default device cannot be denied'
}

@test "a sandbox's cgroup does not allow the tun device" {
	require cgroup v1
	background cleat sandbox --pids 9 -- sh -c 'echo ready; exec sleep 999' >"$WORK/out"
	wait_output ready "$WORK/out"
	capture cat /sys/fs/cgroup/devices/*/devices.list
	assert_line 'c 1:3 rwm'
	refute_output_has 10:200
}

@test "update replaces the device rules, and the default devices never fail meanwhile" {
	add_probes
	resources 'devices: [{allow: true, type: "c", major: 60, minor: 0, access: "rwm"}]'
	set_script 'echo ready; while :; do true </dev/null; done'
	start_container
	wait_output ready

	update '{"devices": [{"allow": false}, {"allow": true, "type": "c", "major": 60, "minor": 1, "access": "r"}]}'
	assert_success
	cleat update --pids-limit 50 "$ID"
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_output c0 'c1 r' c2 b0

	update '{"devices": [{"allow": true, "access": "rwm"}, {"allow": false, "type": "b", "major": 60, "access": "w"}]}'
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_output 'c0 r w rw' 'c1 r w rw' 'c2 r w rw' 'b0 r'

	update '{"devices": [{"allow": false, "access": "rwm"}]}'
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_success
	assert_output c0 c1 c2 b0
	assert_state running
}

@test "an update that repeats the config's device rules keeps what a hook allowed, unless they had changed" {
	local rules='devices: [{allow: true, type: "c", major: 60, minor: 0, access: "rwm"}]'
	add_probes
	resources "$rules"
	config '.linux.resources.devices += [{allow: true, type: "c", major: 60, minor: 2, access: "rwm"}]'
	create_container
	update "$(jq -n "{$rules}")"
	assert_stderr_has 'devices: not changed'
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_output 'c0 r w rw' c1 'c2 r w rw' b0
	if ! cgroup_v2; then
		echo 'c 60:1 r' >"/sys/fs/cgroup/devices$CGROUP/devices.allow"
		update "$(jq .linux.resources config.json)"
		run_cleat exec "$ID" sh -ec "$PROBE"
		assert_line 'c1 r'
	fi

	update '{"devices": [{"allow": true, "access": "rwm"}]}'
	update "$(jq -n "{$rules}")"
	run_cleat exec "$ID" sh -ec "$PROBE"
	assert_output 'c0 r w rw' c1 c2 b0
}

@test "thousands of device rules are enforced" {
	add_probes
	resources 'devices: [range(2; 3000) | {allow: true, type: "c", major: 60, minor: ., access: "r"}]'
	set_script "$PROBE"
	run_container
	assert_output c0 c1 'c2 r' b0
}
