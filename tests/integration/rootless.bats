#!/usr/bin/env bats
# An unprivileged user runs containers. Delegated cgroups are in the cgroup tests.
# shellcheck disable=SC2030,SC2031,SC2154 # variables shared with the harness

load helpers
load inspect

setup() {
	harness_setup
	use_rootless
}

map_subordinate_ids() {
	config --argjson start "$TEST_SUBID" \
		'.linux[("uidMappings", "gidMappings")] += [{containerID: 1, hostID: $start, size: 65536}]'
}

@test "a user runs the rootless spec as root inside and as themselves outside" {
	mkdir "$WORK/data"
	chown "$TEST_UID" "$WORK/data"
	add_mount none "$WORK/data" /mnt bind
	add_mount tmpfs tmpfs /tmp
	set_script 'echo $$; id -u; id -g; head -c 3 /dev/zero | wc -c; cat /proc/self/setgroups; touch /mnt/file /tmp/file
		for folder in /sys /sys/fs/cgroup /sys/fs/cgroup/*/; do mkdir $folder/new 2>&1 || :; done | sed "s/.*: //" | uniq
		exit 9'
	run_container
	assert_output 1 0 0 3 deny 'Read-only file system'
	assert_failure 9
	assert_equal "$stderr" ''
	assert_equal "$(stat -c %u:%g "$WORK/data/file")" "$TEST_UID:$TEST_GID"
	assert_nothing_left
}

@test "a user creates, starts, execs into, lists, kills and deletes, in the default state root" {
	set_command sleep 1000
	config_apply
	mine() { as_user "$CLEAT" "$@"; }
	defer as_user "$CLEAT" delete --force "$ID"
	mine create --pid-file "$WORK/pid" "$ID" </dev/null &>"$WORK/out"
	[[ -d $WORK/cleat/$ID ]]
	PID=$(<"$WORK/pid")
	mine start "$ID"
	assert_field Uid "$TEST_UID $TEST_UID $TEST_UID $TEST_UID"
	capture mine exec "$ID" sh -c 'id -u; cat /proc/1/comm'
	assert_output 0 sleep
	capture mine list --format json
	assert_json '.[0].status == "running" and .[0].owner == "tester"'
	mine kill "$ID" KILL
	wait_gone "$PID"
	mine delete "$ID"
	refute test -e "$WORK/cleat/$ID"
}

@test "ranges are mapped through newuidmap, and other users and groups then work" {
	require tool newuidmap newgidmap
	map_subordinate_ids
	config '.process.user = {uid: 1000, gid: 1000, additionalGids: [5]}'
	set_command sleep 1000
	start_container
	assert_table "/proc/$PID/uid_map" "0 $TEST_UID 1" "1 $TEST_SUBID 65536"
	id=$((TEST_SUBID + 999))
	assert_field Uid "$id $id $id $id"
	assert_field Groups $((TEST_SUBID + 4))
	run_cleat exec --user 7:8 "$ID" id -G
	assert_output '8 5'
	cleat delete --force "$ID"
	assert_nothing_left
}

@test "a user gets a terminal, a network namespace, sysctls and hooks" {
	config --arg file "$WORK/hook" '.process.terminal = true | .linux.namespaces += [{type: "network"}] |
		.linux.sysctl = {"net.ipv4.ip_default_ttl": "77"} | .hooks.createRuntime = [{path: "/bin/touch", args: ["touch", $file]}]'
	set_script 'tty; cat /proc/sys/net/ipv4/ip_default_ttl; ip -o link show lo | grep -o LOOPBACK,UP'
	run_container </dev/null
	assert_output /dev/pts/0 77 LOOPBACK,UP
	assert_equal "$(stat -c %u "$WORK/hook")" "$TEST_UID"
}

@test "as under rootless Podman, root of an outer user namespace runs a config that has none" {
	require tool newuidmap newgidmap
	cp "$STAGE/template.json" config.json
	config 'del(.linux.cgroupsPath, (.linux.namespaces[] | select(.type == "network")))'
	set_script 'id -u; echo >/dev/null; ls -d /sys/kernel; touch /sys/file'
	RUN_AS+=(unshare --map-root-user --map-users "$TEST_SUBID,1,65536" --map-groups "$TEST_SUBID,1,65536" --mount)
	run_container
	assert_output 0 /sys/kernel
	assert_error 'Read-only file system'
}

@test "a source's locked flags are kept, and asking to clear one is a warning" {
	host_tmpfs "$WORK/locked" nosuid,nodev,noexec
	mount -o remount,bind,ro "$WORK/locked"
	add_mount none "$WORK/locked" /mnt rbind
	create_container
	assert_mount /mnt ro nosuid nodev noexec
	cleat delete --force "$ID"
	config '.mounts[-1].options = ["rbind", "rw"]'
	run_container
	assert_success
	assert_stderr_has warning 'mounts[' locked
	assert_match "$stderr" '\<(ro|read-only)\>'
	config '.mounts[-1].options = ["rbind", "exec"]'
	run_container
	assert_success
	assert_stderr_has warning 'mounts[' locked noexec
}

@test "what a user cannot have is refused with the cause" {
	assert_each_refused <<-'END'
		del(.linux.namespaces[] | select(.type == "user")) | del(.linux.uidMappings, .linux.gidMappings) => user namespace
		.linux.uidMappings += [{containerID: 1, hostID: 900000, size: 10}] => linux.uidMappings & /etc/subuid
		.process.user.uid = 1000 => process.user.uid
		.process.user.additionalGids = [5] => process.user.additionalGids
		.linux.resources.memory.limit = 67108864 => cgroup
		.process.oomScoreAdj = -1000 => process.oomScoreAdj
	END
	map_subordinate_ids
	config_apply
	capture as_user env PATH=/absent "$CLEAT" --root "$STATE" create "$ID"
	assert_error newuidmap
}

@test "a user's limits and OOM score are applied, and a limit above their own is refused" {
	set_command sleep 1000
	config '.process.oomScoreAdj = 900 | .process.rlimits = [{type: "RLIMIT_NOFILE", soft: 50, hard: 60}]'
	start_container
	assert_file "/proc/$PID/oom_score_adj" 900
	run_cleat exec "$ID" grep -Eo 'open files +[0-9]+ +[0-9]+' /proc/1/limits
	assert_match "$output" ' 50 +60$'
	cleat delete --force "$ID"

	RUN_AS=(prlimit --nofile=55:55 "${RUN_AS[@]}")
	run_cleat run "$ID"
	assert_error 'process.rlimits[0]' 'at most 55'
	assert_nothing_left
}

@test "a user runs root's binary as it is, and a sealed copy of one that they could write" {
	local owner original=$CLEAT
	for owner in 0 "$TEST_UID"; do
		CLEAT=$WORK/cleat-$owner
		install -o "$owner" "$original" "$CLEAT"
		create_container
		if ((owner)); then refute test "/proc/$PID/exe" -ef "$CLEAT"; else test "/proc/$PID/exe" -ef "$CLEAT"; fi
		cleat delete --force "$ID"
	done
}
