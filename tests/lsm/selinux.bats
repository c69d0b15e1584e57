#!/usr/bin/env bats
# Needs the guest with SELinux: tests/run --guest selinux tests/lsm/selinux.bats

load ../integration/helpers

PROCESS=system_u:system_r:container_t:s0 FILE=system_u:object_r:container_file_t:s0

setup() {
	harness_setup
	require guest
	assert_file /sys/fs/selinux/enforce 1
	echo mine >"$ROOTFS/mine"
	echo theirs >"$ROOTFS/theirs"
	chcon -hR "$FILE" "$WORK"
	chcon "$FILE:c1,c2" "$ROOTFS/mine"
	chcon "$FILE:c3,c4" "$ROOTFS/theirs"
	config --arg process "$PROCESS:c1,c2" --arg file "$FILE:c1,c2" \
		'.process.selinuxLabel = $process | .linux.mountLabel = $file | .process.noNewPrivileges = false'
}

label_of() {
	tr -d '\0' <"/proc/$1/attr/current"
}

@test "one category cannot read another's file, also under no-new-privileges and in a user namespace" {
	set_command cat /mine /theirs
	for step in true 'config .process.noNewPrivileges=true' use_userns; do
		$step
		run_container
		assert_output mine
		assert_stderr_has /theirs 'Permission denied'
	done
}

@test "the process, its session keyring and the mounts made for it carry the labels" {
	add_helper key-label
	set_command key-label
	run_container
	assert_output "$PROCESS:c1,c2"

	add_mount tmpfs tmpfs /mnt
	set_command sleep 600
	start_container
	assert_equal "$(label_of "$PID")" "$PROCESS:c1,c2"
	capture stat -c %C "/proc/$PID/root"/{dev,dev/null,dev/mqueue,dev/pts,dev/shm,mnt}
	assert_output "$FILE:c1,c2"{,,,,,}
	run_cleat exec "$ID" key-label
	assert_output "$PROCESS:c1,c2"
}

@test "run.oci.mount_context_type chooses the option that carries the mount label" {
	config '.annotations["run.oci.mount_context_type"] = "rootcontext"'
	add_mount tmpfs tmpfs /mnt
	create_container
	assert_match "$(grep ' /mnt ' "/proc/$PID/mountinfo")" ",rootcontext=\"$FILE:c1,c2\""
	assert_equal "$(stat -c %C "/proc/$PID/root/mnt")" "$FILE:c1,c2"
}

@test "the label reaches a node made for a user namespace, and a filesystem with long options" {
	use_userns
	config '.linux.devices = [{path: "/dev/mine", type: "c", major: 1, minor: 5, fileMode: 384}] |
		.mounts += [{destination: "/mnt", type: "tmpfs", source: ("x" * 300)}]'
	create_container
	capture stat -c %C "/proc/$PID/root"/{dev/mine,mnt}
	assert_output "$FILE:c1,c2"{,}
}

@test "exec gets the container's label, or the one that it names" {
	set_command sleep 600
	start_container
	run_cleat exec "$ID" cat /mine /theirs
	assert_output mine
	run_cleat exec --process-label "$PROCESS:c3,c4" "$ID" cat /mine /theirs
	assert_output theirs
}

@test "a label that the policy does not know is an error that names it" {
	config '.linux.mountLabel = "system_u:object_r:absent_t:s0"'
	run_container
	assert_error linux.mountLabel absent_t
	config '.process.selinuxLabel = "container_t"'
	run_container
	assert_error process.selinuxLabel '"container_t" is not a valid label'
	assert_nothing_left
}

@test "an image's own /proc cannot swallow the label" {
	mkdir -p "$ROOTFS"/proc/{self,thread-self}/attr
	touch "$ROOTFS"/proc/{self,thread-self}/attr/{exec,keycreate}
	config '.root.readonly = false | .mounts |= map(select(.type != "proc"))'
	set_command sleep 600
	start_container
	assert_equal "$(label_of "$PID")" "$PROCESS:c1,c2"
	run_cleat exec "$ID" cat /mine /theirs
	assert_output mine
	assert_equal "$(find "$ROOTFS/proc" -type f -size +0)" ''
}

@test "an AppArmor profile is refused here, except unconfined" {
	set_command cat /mine
	config '.process.apparmorProfile = "unconfined"'
	run_container
	assert_output mine
	config '.process.apparmorProfile = "containers-default"'
	run_container
	assert_error process.apparmorProfile containers-default 'AppArmor is not enabled'
}
