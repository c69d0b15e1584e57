#!/usr/bin/env bats
# Containers of a release that keep more state than the plain ones, or keep it elsewhere.
# shellcheck disable=SC2016,SC2153,SC2154 # scripts for the container and for jq; variables of the harness

load ../integration/helpers
load ../integration/inspect
load helpers
load takeover

# For a container in each status: CONFIGURE writes its config, and CHECK looks at it once it runs.
manage_each() { # CONFIGURE CHECK
	local made
	for made in created running paused; do
		echo "# $made"
		new_container "$((++BUNDLES))"
		"$1"
		configure_program
		take_over "$made"
		"$2"
		assert_manageable
	done
}

rootless_config() {
	use_release_config --rootless
}

assert_owned_by() { # UID
	cleat exec --detach --pid-file "$BUNDLE.exec" "$ID" sleep 1000
	assert_field Uid "$1 $1 $1 $1" "$(<"$BUNDLE.exec")"
	assert_same_namespaces "$PID" "$(<"$BUNDLE.exec")" user mnt pid
	kill "$(<"$BUNDLE.exec")"
	wait_gone "$(<"$BUNDLE.exec")"
}

assert_rootless() {
	assert_owned_by "$TEST_UID"
}

@test "upgrade: a user's containers, in a delegated cgroup" {
	require controller pids
	use_user
	delegate_cgroup
	for_each_release manage_each rootless_config assert_rootless
}

without_cgroup() {
	use_release_config --rootless
	configure_program
	config 'del(.linux.cgroupsPath, .linux.resources)'
	take_over created
	assert_rootless
	cleat kill "$ID"
	wait_status stopped
	cleat delete "$ID"
	file_has "$BUNDLE.hooks" poststop
}

@test "upgrade: a user's container with no cgroup" {
	use_user
	for_each_release without_cgroup
}

userns_config() {
	use_release_config
	use_userns
}

assert_mapped() {
	assert_owned_by 100000
}

@test "upgrade: containers with a user namespace" {
	require controller pids
	for_each_release manage_each userns_config assert_mapped
}

chrooted_config() {
	use_release_config
	drop_namespace mount
	echo inside >"$ROOTFS/marker"
}

assert_chrooted() {
	assert_same_namespaces $$ "$PID" mnt
	run_cleat exec "$ID" cat /marker
	assert_output inside
}

@test "upgrade: containers with no mount namespace, whose root is mounted in the state folder" {
	require controller pids
	for_each_release manage_each chrooted_config assert_chrooted
}

# Without a pid namespace, only the cgroup in the record leads to the program's child.
force_delete() {
	local made
	for made in created running paused; do
		new_container "$((++BUNDLES))"
		use_release_config
		configure_program
		drop_namespace pid
		as_release create_container
		[[ $made == created ]] || { as_release cleat start "$ID" && wait_output ready; }
		[[ $made != paused ]] || as_release cleat pause "$ID"
		assert_state "$made"
		cleat delete --force "$ID"
		file_has "$BUNDLE.hooks" poststop
		assert_nothing_left
	done
}

@test "upgrade: delete --force ends a container in any status, also with no pid namespace" {
	require controller pids
	for_each_release force_delete
}

filtered() {
	use_release_config
	config '.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW",
		syscalls: [{names: ["mkdir", "mkdirat"], action: "SCMP_ACT_ERRNO", errnoRet: 33}]}'
	set_script 'mkdir /dev/new 2>&1 || exec sleep 1000'
	as_release create_container
	[[ $(find "$STATE" -type f -path '*@seccomp*') ]] || fail "the release cached no filter"

	cleat start "$ID"
	wait_output 'out of domain'
	run_cleat exec "$ID" mkdir /dev/new
	assert_error 'out of domain'
	# Other runtimes take any folder or visible name in a state root for a container.
	assert_equal "$(find "$STATE" -mindepth 1 -maxdepth 1 ! \( -type f -name '.*' \))" "$STATE/$ID"
	cleat delete --force "$ID"

	set_command mkdir /dev/new
	run_container
	assert_error 'out of domain'
}

@test "upgrade: a seccomp profile holds for exec and for new containers, and the release's cache is tidied" {
	for_each_release filtered
}

with_terminal() {
	use_release_config
	config '.process.terminal = true'
	set_command sh
	console_listen
	as_release create_container --console-socket "$CONSOLE_SOCKET"
	cleat start "$ID"
	console_send 'echo "first on $(tty)"'
	wait_output 'first on /dev/pts/0' "$CONSOLE_OUT"

	console_listen
	cleat exec --tty --detach --console-socket "$CONSOLE_SOCKET" "$ID" sh -c 'echo "second on $(tty)"'
	wait_output 'second on /dev/pts/1' "$CONSOLE_OUT"
	cleat delete --force "$ID"
}

@test "upgrade: a container keeps its terminal, and exec gets another" {
	for_each_release with_terminal
}

# The release's process reports a failed execve through the start FIFO, in the layout of that release.
fail_at_start() { # SCRIPT CODE-REGEX TEXT...
	new_container "$((++BUNDLES))"
	use_release_config
	printf '%s\n' "$1" >"$ROOTFS/script"
	chmod +x "$ROOTFS/script"
	set_command /script
	as_release create_container
	run_cleat --log "$BUNDLE.log" --log-format json start "$ID"
	assert_error 'process.args[0]: cannot execute "/script"' "${@:3}"
	capture cat "$BUNDLE.log"
	assert_json --arg code "$2" '(.code | test($code)) and .kind == "config" and .path == "process.args[0]"'
	wait_status stopped
	cleat delete "$ID"
}

@test "upgrade: start explains, with a code, why a created container cannot execute its program" {
	each_failure() {
		# The first releases sent no code, and their errno does not tell a missing interpreter from a missing program.
		fail_at_start '#!/bin/absent' '^(interpreter|program)-not-found$' '"/bin/absent"' 'add the interpreter'
		fail_at_start 'echo no first line' '^program-not-executable$' 'exec format error'
	}
	for_each_release each_failure
}
