#!/usr/bin/env bats
# The eight namespaces, new, joined and inherited, and id mappings.

load helpers
load inspect

KINDS=(cgroup ipc mnt net pid time user uts)

use_all_namespaces() {
	config '.linux.namespaces = [{type: ("cgroup", "ipc", "mount", "network", "pid", "time", "uts")}]'
	use_userns
}

join() { # PID TYPE...
	config_with_list '{mount: "mnt", network: "net"} as $file | .linux.namespaces |=
		map(select(.type | IN($list[1:][]) | not)) +
		[$list[1:][] | {type: ., path: "/proc/\($list[0])/ns/\($file[.] // .)"}]' "$@"
}

@test "all eight namespaces are new by the end of create, with names, pid 1 and loopback" {
	use_all_namespaces
	config '.hostname = "box" | .domainname = "example.test"'
	set_script 'echo $$; hostname; cat /proc/sys/kernel/domainname; cat /sys/class/net/lo/flags
		cut -d: -f3 /proc/self/cgroup | sort -u'
	create_container
	assert_other_namespaces $$ "$PID" "${KINDS[@]}"
	cleat start "$ID"
	wait_status stopped
	assert_table "$OUT" 1 box example.test 0x9 /
	assert_file /proc/sys/kernel/hostname "$HOSTNAME"
}

@test "a namespace that is not listed is the runtime's" {
	config '.linux.namespaces = [{type: "mount"}] | del(.hostname)'
	set_command sleep 1000
	start_container
	assert_same_namespaces $$ "$PID" cgroup ipc net pid time user uts
	assert_other_namespaces $$ "$PID" mnt
}

@test "namespaces are joined by path, as the members of a pod do" {
	use_all_namespaces
	config '.hostname = "pod"'
	set_command sleep 1000
	start_container
	pod=$PID

	new_container member
	chown -hR 100000:100000 "$ROOTFS"
	join "$pod" user cgroup ipc network pid time uts
	config 'del(.hostname)'
	set_script 'hostname; cat /proc/1/comm; id -u; exec sleep 1000'
	start_container
	wait_output $'pod\nsleep\n0'
	assert_same_namespaces "$pod" "$PID" cgroup ipc net pid time user uts
	assert_other_namespaces "$pod" "$PID" mnt
	assert_field Uid '100000 100000 100000 100000'
	cleat delete --force "$ID"
	assert_field Name sleep "$pod"
}

@test "mappings beside a joined user namespace must be the ones that it has" {
	use_userns
	create_container
	pod=$PID

	new_container member
	use_userns
	join "$pod" user
	set_command true
	run_container
	assert_success
	config '.linux.gidMappings[0].hostID = 200000'
	run_container
	assert_error 'linux.gidMappings[0]' 'no such mapping'
	join $$ user
	run_container
	assert_error 'linux.uidMappings[0]' 'no such mapping'
}

@test "exec joins a listed namespace that create was called in" {
	: >"$WORK/net"
	unshare --net="$WORK/net" true
	defer umount "$WORK/net"
	config --arg path "$WORK/net" '(.linux.namespaces[] | select(.type == "network")).path = $path'
	config_apply
	nsenter --net="$WORK/net" "$CLEAT" --root "$STATE" create "$ID" </dev/null &>"$WORK/out" 3>&-
	run_cleat exec "$ID" readlink /proc/self/ns/net
	assert_output "net:[$(stat -c %i "$WORK/net")]"
}

@test "a new user namespace goes with a joined one of the host's, given as a file behind a link" {
	: >"$WORK/net"
	unshare --net="$WORK/net" true
	defer umount "$WORK/net"
	ln -s "$WORK" "$WORK/link"
	use_userns
	config --arg path "$WORK/link/net" '(.linux.namespaces[] | select(.type == "network")).path = $path |
		del(.mounts[] | select(.destination | startswith("/sys")))'
	set_command sleep 1000
	start_container
	[[ /proc/$PID/ns/net -ef $WORK/net ]]
	assert_other_namespaces $$ "$PID" user
	run_cleat exec "$ID" readlink /proc/self/ns/net
	assert_output "net:[$(stat -c %i "$WORK/net")]"
}

@test "without a mount namespace the container has its own tree, kept in its state folder until delete" {
	drop_namespace mount
	echo inside >"$ROOTFS/marker"
	set_script 'cat /marker /proc/1/comm; [ -c /dev/null ]; ! touch /file; echo checked; exec sleep 1000'
	before=$(</proc/self/mountinfo)
	start_container
	wait_output $'inside\nsh\nchecked'
	assert_same_namespaces $$ "$PID" mnt
	assert_equal "$(grep -vF " $STATE/$ID/" /proc/self/mountinfo)" "$before"
	refute test -e "$ROOTFS/file"
	wait_for file_has "/proc/$PID/comm" sleep
	run_cleat exec "$ID" cat /marker /proc/1/comm
	assert_output inside sleep
	cleat delete --force "$ID"
	assert_file /proc/self/mountinfo "$before"
}

@test "a joined mount namespace is entered, keeps its root, and is as before after delete" {
	background unshare --mount sleep 1000
	holder=$!
	wait_for file_has "/proc/$holder/comm" sleep
	before=$(<"/proc/$holder/mountinfo")
	join "$holder" mount
	echo inside >"$ROOTFS/marker"
	set_script 'cat /marker /proc/1/comm; exec sleep 1000'
	start_container
	wait_output $'inside\nsh'
	assert_same_namespaces "$holder" "$PID" mnt
	assert_equal "$(grep -vF " $STATE/$ID/" "/proc/$holder/mountinfo")" "$before"
	[[ /proc/$holder/root -ef / ]]
	run_cleat exec "$ID" cat /marker
	assert_output inside
	cleat delete --force "$ID"
	assert_file "/proc/$holder/mountinfo" "$before"
}

@test "id mappings with several ranges decide the ids on both sides" {
	use_userns
	config '.linux.uidMappings = [{containerID: 0, hostID: 100000, size: 1000},
			{containerID: 1000, hostID: 300000, size: 10}] |
		.linux.gidMappings = [{containerID: 0, hostID: 100000, size: 10}, {containerID: 50, hostID: 400000, size: 2}] |
		.process.user = {uid: 1001, gid: 50, additionalGids: [5, 51]}'
	: >"$ROOTFS/unmapped"
	set_script 'id -u; id -G; stat -c %u:%g /bin/busybox /unmapped; exec sleep 1000'
	start_container
	wait_output $'1001\n50 5 51\n0:0\n65534:65534'
	assert_table "/proc/$PID/uid_map" '0 100000 1000' '1000 300000 10'
	assert_table "/proc/$PID/gid_map" '0 100000 10' '50 400000 2'
	assert_field Uid '300001 300001 300001 300001'
	assert_field Groups '100005 400001'
}

@test "a user namespace starts from a root and sources that only the host's root can reach" {
	use_userns
	mkdir -p "$WORK/closed/data"
	echo reached >"$WORK/closed/data/file"
	chmod 700 "$WORK/closed" "$BUNDLE"
	add_mount none "$WORK/closed/data" /mnt rbind
	add_mount none "$WORK/closed/data/file" /etc/file bind
	set_command cat /mnt/file /etc/file
	run_container
	assert_output reached reached
}

@test "timeOffsets shift the clocks, for exec too" {
	config '.linux.namespaces += [{type: "time"}] |
		.linux.timeOffsets = {monotonic: {secs: 7200, nanosecs: 5}, boottime: {secs: 900000000}}'
	set_script 'cat /proc/uptime; exec sleep 1000'
	start_container
	wait_output .
	assert_match "$(<"$OUT")" '^9[0-9]{8}\.'
	cleat exec "$ID" cat /proc/self/timens_offsets >"$WORK/offsets"
	assert_table "$WORK/offsets" 'monotonic 7200 5' 'boottime 900000000 0'
	run_cleat exec "$ID" cat /proc/uptime
	assert_match "$output" '^9[0-9]{8}\.'
}

@test "bad namespaces and mappings are refused" {
	assert_each_refused <<-'END'
		.linux.namespaces += [{type: "pid"}] => linux.namespaces[ & pid
		.linux.namespaces += [{type: "galaxy"}] => linux.namespaces[ & galaxy
		(.linux.namespaces[] | select(.type == "ipc")).path = "/absent/ns" => linux.namespaces[ & /absent/ns
		(.linux.namespaces[] | select(.type == "ipc")).path = "/proc/self/ns/uts" => linux.namespaces[ & /proc/self/ns/uts
		(.linux.namespaces[] | select(.type == "ipc")).path = "/dev/null" => linux.namespaces[ & /dev/null
		(.linux.namespaces[] | select(.type == "ipc")).path = "relative" => linux.namespaces[ & /relative
		del(.linux.namespaces[] | select(.type == "uts")) | .hostname = "box" => hostname & uts
		del((.linux.namespaces[] | select(.type == "uts")), .hostname) | .domainname = "box" => domainname & uts
		.hostname = "x" * 65 => hostname
		.linux.timeOffsets = {monotonic: {secs: 1}} => linux.timeOffsets
		.linux.namespaces += [{type: "time"}] | .linux.timeOffsets = {realtime: {secs: 1}} => linux.timeOffsets & realtime
		.linux.namespaces += [{type: "time"}] | .linux.timeOffsets = {boottime: {nanosecs: 1000000000}} => linux.timeOffsets
		.linux.uidMappings = [{containerID: 0, hostID: 100000, size: 1}] => linux.uidMappings
		.linux.namespaces += [{type: "user"}] => Mappings
	END
	use_userns
	assert_each_refused <<-'END'
		.linux.uidMappings += [{containerID: 5, hostID: 300000, size: 1}] => linux.uidMappings
		.linux.gidMappings[0].size = 0 => linux.gidMappings
		.process.user.uid = 70000 => process.user.uid & 70000
		.process.user.gid = 70000 => process.user.gid & 70000
		.process.user.additionalGids = [70000] => process.user.additionalGids
	END
}

@test "a namespace's path may be relative to the bundle, a clock a number, and containerID left out" {
	background unshare --net sh -c 'echo ready; exec sleep 1000' >"$WORK/holder"
	holder=$!
	wait_output ready "$WORK/holder"
	ln -s "/proc/$holder/ns/net" "$BUNDLE/net"
	use_userns
	config '(.linux.namespaces[] | select(.type == "network")).path = "net" | del(.linux.uidMappings[0].containerID) |
		del(.mounts[] | select(.destination | startswith("/sys"))) |
		.linux.namespaces += [{type: "time"}] | .linux.timeOffsets = {"7": {secs: 100}}'
	config_apply
	cd /
	create_container --bundle "$BUNDLE"
	assert_same_namespaces "$holder" "$PID" net
	assert_table "/proc/$PID/uid_map" '0 100000 65536'
	assert_table "/proc/$PID/timens_offsets" 'monotonic 0 0' 'boottime 100 0'
}

@test "a container with a time namespace starts on the last pid of its pod" {
	require controller pids
	cgroup_make "/$ID-pod"
	cgroup_dir pids "/$ID-pod" && echo 1 >"$REPLY/pids.max"
	config --arg path "/$ID-pod/inner" '.linux.cgroupsPath = $path | .linux.namespaces += [{type: "time"}]'
	set_command sleep 1000
	start_container
	assert_cgroup pids.current 1 "/$ID-pod"
	assert_field Name sleep
}

@test "a run that starts on the last pid of its pod still relays NOTIFY_SOCKET" {
	require controller pids
	require tool socat
	cgroup_make "/$ID-pod"
	cgroup_dir pids "/$ID-pod" && echo 1 >"$REPLY/pids.max"
	config --arg path "/$ID-pod/inner" '.linux.cgroupsPath = $path | .linux.namespaces += [{type: "time"}]'
	add_helper notify-ready
	set_command notify-ready
	background socat -u "UNIX-RECV:$WORK/notify" - >"$WORK/heard"
	wait_for test -S "$WORK/notify"
	NOTIFY_SOCKET=$WORK/notify run_container
	assert_success
	wait_output READY=1 "$WORK/heard"
}
