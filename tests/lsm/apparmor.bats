#!/usr/bin/env bats
# Needs the guest with AppArmor: tests/run --guest apparmor tests/lsm/apparmor.bats
# shellcheck disable=SC2034 # the harness reads RUN_AS

load ../integration/helpers

# Prints the confinement, and which of three files the process may make.
REPORT='cat /proc/self/attr/apparmor/current; for f in one two outer; do (: >/dev/shm/$f) 2>/dev/null && echo $f; done; true'

setup_file() {
	[[ ${TEST_GUEST:-} && -d /sys/kernel/security/apparmor ]] || return 0
	for name in one two outer; do
		echo "profile cleat-$name flags=(attach_disconnected) {
			file, capability, network, signal, ptrace, unix, mount, umount, pivot_root, change_profile,
			deny /dev/shm/$name w,
		}"
	done | apparmor_parser --replace --skip-cache
}

setup() {
	harness_setup
	require guest
	[[ -d /sys/kernel/security/apparmor ]] || fail "this guest has no AppArmor"
	config '.process.apparmorProfile = "cleat-one"'
	set_script "$REPORT"
}

@test "the profile denies, with and without no-new-privileges and a user namespace" {
	for step in 'config .process.noNewPrivileges=false' 'config .process.noNewPrivileges=true' use_userns; do
		$step
		run_container
		assert_output 'cleat-one (enforce)' two outer
	done
}

@test "the profile confines a rootless container" {
	config_apply
	use_rootless
	config '.process.apparmorProfile = "cleat-one"'
	set_script "$REPORT"
	run_container
	assert_output 'cleat-one (enforce)' two outer
}

@test "exec gets the container's profile, or the one that it names" {
	use_userns
	set_command sleep 600
	start_container
	run_cleat exec "$ID" sh -c "$REPORT"
	assert_output 'cleat-one (enforce)' two outer
	run_cleat exec --apparmor cleat-two "$ID" sh -c "$REPORT"
	assert_output 'cleat-two (enforce)' one outer
	run_cleat exec --apparmor unconfined "$ID" sh -c "$REPORT"
	assert_output unconfined one two outer
	run_cleat exec --apparmor cleat-absent "$ID" true
	assert_error '"cleat-absent" is not loaded'
}

@test "a profile that is not loaded is an error that names it" {
	config '.process.apparmorProfile = "cleat-absent"'
	run_cleat create "$ID"
	assert_error process.apparmorProfile '"cleat-absent" is not loaded' apparmor_parser
	assert_nothing_left
}

@test "a confined runtime changes profile, or adds to its own under no-new-privileges" {
	RUN_AS=(aa-exec -p cleat-outer --)
	config '.process.noNewPrivileges = false'
	run_container
	assert_output 'cleat-one (enforce)' two outer
	config '.process.noNewPrivileges = true'
	run_container
	assert_output 'cleat-one//&cleat-outer (enforce)' two
	RUN_AS=()
}

@test "an image's own /proc cannot swallow the label" {
	mkdir -p "$ROOTFS"/proc/{self,thread-self}/attr/apparmor
	touch "$ROOTFS"/proc/{self,thread-self}/attr/{,apparmor/}exec
	config '.root.readonly = false | .mounts |= map(select(.type != "proc"))'
	set_command sleep 600
	start_container
	assert_file "/proc/$PID/attr/apparmor/current" 'cleat-one (enforce)'
	run_cleat exec "$ID" touch /dev/shm/one
	assert_failure
	assert_stderr_has 'Permission denied'
	assert_equal "$(find "$ROOTFS/proc" -type f -size +0)" ''
}

@test "a mount over the container's attribute files cannot swallow the label" {
	mkdir -p "$WORK/fake/apparmor"
	touch "$WORK/fake"/{,apparmor/}exec
	add_mount bind "$WORK/fake" /proc/1/task/1/attr bind
	run_container
	((status != 0)) || assert_output 'cleat-one (enforce)' two outer
	((status == 0)) || assert_error /proc/1/task/1/attr
	assert_equal "$(find "$WORK/fake" -type f -size +0)" ''
}

@test "an SELinux label is refused here, and a mount label alone changes nothing" {
	config '.linux.mountLabel = "system_u:object_r:container_file_t:s0"'
	run_container
	assert_output 'cleat-one (enforce)' two outer
	config '.process.selinuxLabel = "system_u:system_r:container_t:s0"'
	run_container
	assert_error process.selinuxLabel 'SELinux is not enabled'
}
