#!/usr/bin/env bats
# The default devices and links, and linux.devices. Access rules are in the cgroup tests.

load helpers
load inspect
load volumes

USE_DEFAULT_DEVICES='cd /dev; stat -Lc "%n %F %t:%T %a" null zero full random urandom tty ptmx
	for link in fd stdin stdout stderr; do readlink $link; done
	echo >null; head -qc 1 zero full random urandom | wc -c; exec 5<>ptmx; ls pts'

assert_default_devices() {
	local kind='character special file'
	assert_success
	assert_output "null $kind 1:3 666" "zero $kind 1:5 666" "full $kind 1:7 666" "random $kind 1:8 666" \
		"urandom $kind 1:9 666" "tty $kind 5:0 666" "ptmx $kind 5:2 666" /proc/self/fd{,/0,/1,/2} 4 0 ptmx
}

@test "the default devices and links work for any user and in a user namespace, whatever the caller's umask" {
	set_script "$USE_DEFAULT_DEVICES; [ ! -e console ]"
	config '.process.user = {uid: 1000, gid: 1000}'
	umask 077
	run_container
	assert_default_devices
	use_userns
	run_container
	assert_default_devices
}

@test "without a mount on /dev the devices go into the root, again and again" {
	config 'del(.mounts[] | select(.destination == "/dev"))'
	set_script "$USE_DEFAULT_DEVICES"
	for _ in first second; do
		run_container
		assert_default_devices
	done
}

@test "a folder bound on /dev is left as it is" {
	mkdir -p "$WORK/dev/own"
	mknod -m 600 "$WORK/dev/null" c 1 3
	config --arg dev "$WORK/dev" 'del(.mounts[] | select(.destination | startswith("/dev"))) |
		.mounts += [{destination: "/dev", source: $dev, options: ["rbind"]}, {destination: "/dev/own", type: "tmpfs"}] |
		.linux.devices = [{path: ("/dev/mine", "/dev/own/mine"), type: "c", major: 1, minor: 5}]'
	set_script 'find /dev ! -type d | sort | xargs stat -c "%n %a"'
	run_container
	assert_output '/dev/null 600' '/dev/own/mine 666'
}

@test "listed devices have their type, number, mode and owner, anywhere, and may repeat a default" {
	config '.linux.devices = [
		{path: "/dev/mine", type: "c", major: 1, minor: 5, fileMode: 438},
		{path: "/dev/deep/er/block", type: "b", major: 240, minor: 300, fileMode: 416, uid: 12, gid: 34},
		{path: "/opt/unbuffered", type: "u", major: 1, minor: 7, fileMode: 384},
		{path: "/dev/pipe", type: "p", fileMode: 400},
		{path: "/dev/null", type: "c", major: 1, minor: 3, fileMode: 8630, gid: 5},
		{path: "/dev/ptmx", type: "c", major: 5, minor: 2, fileMode: 8630}]'
	set_script 'stat -c "%A %t:%T %u:%g" /dev/mine /dev/deep/er/block /opt/unbuffered /dev/pipe /dev/null
		stat -c %a /dev/deep; head -c 3 /dev/mine | wc -c; exec 5<>/dev/ptmx; ls /dev/pts'
	umask 077
	run_container
	assert_success
	assert_output 'crw-rw-rw- 1:5 0:0' 'brw-r----- f0:12c 12:34' 'crw------- 1:7 0:0' 'prw--w---- 0:0 0:0' \
		'crw-rw-rw- 1:3 0:5' 755 3 0 ptmx
}

@test "a listed device in a user namespace works, and the host's node is unchanged" {
	use_userns
	before=$(stat -c '%a %u:%g' /dev/zero)
	config '.linux.devices = [{path: "/dev/zero", type: "c", major: 1, minor: 5, fileMode: 384, uid: 7},
		{path: "/dev/other/name", type: "c", major: 1, minor: 7}, {path: "/dev/pipe", type: "p"}]'
	set_script 'stat -c %t:%T /dev/other/name; [ -p /dev/pipe ]; head -c 3 /dev/other/name | wc -c'
	run_container
	assert_output 1:7 3
	assert_equal "$(stat -c '%a %u:%g' /dev/zero)" "$before"
}

@test "in a user namespace, a device under a name of its own has the mode and owner that it asks for" {
	use_userns
	config '.linux.devices = [{path: "/dev/mine", type: "c", major: 1, minor: 5, fileMode: 384, uid: 7, gid: 8},
		{path: "/opt/nowhere", type: "b", major: 240, minor: 9}] | .process.user = {uid: 7, gid: 8}'
	set_script 'stat -c "%A %t:%T %u:%g" /dev/mine /opt/nowhere; head -c 3 /dev/mine | wc -c; ls /opt'
	run_container
	assert_output 'crw------- 1:5 7:8' 'brw-rw-rw- f0:9 0:0' 3 nowhere
}

@test "a rootless container finds a device by its number, whatever the host calls it" {
	use_rootless
	config '.linux.devices = [{path: "/dev/mine", type: "c", major: 240, minor: 9, fileMode: 384}]'
	set_command stat -c %t:%T /dev/mine
	config_apply
	capture unshare --mount sh -ec 'mount -t tmpfs tmpfs /dev/shm; cp -a /dev/null /dev/zero /dev/full /dev/*random /dev/tty /dev/shm
		mkdir /dev/shm/odd; mknod /dev/shm/odd/name c 240 9; mount --bind /dev/shm /dev; exec "$@"' \
		sh "${RUN_AS[@]}" "$CLEAT" --root "$STATE" run "$ID"
	assert_output f0:9
}

@test "a device can be touched in a user namespace, and the host's node keeps its mode and owner" {
	mknod -m 666 "$WORK/node" c 1 3
	use_userns
	add_capability CAP_CHOWN CAP_FOWNER
	config --arg path "$WORK/node" '.linux.devices = [{$path, type: "c", major: 1, minor: 3}]'
	set_script "touch /dev/null $WORK/node; chmod 600 $WORK/node || true; chown 5 $WORK/node || true"
	# The owner is not mapped; is mapped; and is mapped to the id that also stands for unmapped ones.
	for owner in 0 100000 165534; do
		chown "$owner:$owner" "$WORK/node"
		run_container
		assert_success
		assert_equal "$(stat -c '%a %u' "$WORK/node")" "666 $owner"
	done
}

@test "a sandbox can touch /dev/null" {
	run_cleat sandbox -- touch /dev/null
	assert_success
}

@test "a user namespace gets a terminal from a host's /dev" {
	host_tmpfs "$WORK/dev"
	host_devices "$WORK/dev"
	use_userns
	config --arg dev "$WORK/dev" '.process.terminal = true | .process.user = {uid: 7, gid: 7} |
		del(.mounts[] | select(.destination | startswith("/dev"))) |
		.mounts += [{destination: "/dev", source: $dev, options: ["rbind"]}]'
	set_script 'printf %s "$(readlink /proc/self/fd/0)"'
	run_container </dev/null
	assert_success
	assert_output /dev/pts/0
}

@test "a device's path may be relative or repeated, and its mode may have the sticky bit" {
	config '.linux.devices = [{path: "dev/mine", type: "c", major: 1, minor: 5, fileMode: 950},
		{path: "/dev/mine", type: "c", major: 1, minor: 3}]'
	set_command stat -c '%a %t:%T' /dev/mine
	run_container
	assert_output '1666 1:5'
}

@test "a low limit on open files binds the program, not the set-up of many devices and mounts" {
	config '.linux.devices = [range(700) | {path: "/dev/many/\(.)", type: "c", major: 240, minor: .}] |
		.mounts += [range(100) | {destination: "/mnt/\(.)", source: "rootfs/etc", options: ["bind"]}] |
		.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 16, hard: 16}]'
	set_script 'ls /dev/many | wc -l; ls /mnt/*/passwd | wc -l; ulimit -n'
	config_apply
	capture prlimit --nofile=512: "$CLEAT" --root "$STATE" run "$ID"
	assert_output 700 100 16
}

@test "bad devices are refused, and a file in a device's place is kept" {
	assert_each_refused <<-'END'
		.linux.devices = [{path: "/dev/x", type: "z", major: 1, minor: 3}] => linux.devices[0].type
		.linux.devices = [{path: "/dev/x", type: "c"}] => linux.devices[0] & major
		.linux.devices = [{path: "/dev/x", type: "c", major: -1, minor: 3}] => linux.devices[0] & major
		.linux.devices = [{path: "/dev/x", type: "c", major: 1, minor: 4294967299}] => linux.devices[0] & minor
		.linux.devices = [{type: "c", major: 1, minor: 3}] => linux.devices[0] & path
		.linux.devices = [{path: "/etc/passwd", type: "c", major: 1, minor: 3}] => linux.devices[0] & /etc/passwd
	END
	file_has "$ROOTFS/etc/passwd" root:x:0:0
}
