#!/usr/bin/env bats
# What the specification forbids or does not define, but runc or crun takes.
# shellcheck disable=SC2016,SC2154 # sh and jq programs; variables of the harness

load helpers
load inspect

@test "any ociVersion, an empty annotation key and a relative cwd are taken" {
	set_command pwd
	config 'del(.ociVersion) | .annotations = {"": "value"} | .process.cwd = "tmp"'
	run_container
	assert_output /tmp
	assert_equal "$stderr" ''
}

@test "a container whose config has no ociVersion can be managed like any other" {
	set_command sleep 1000
	config 'del(.ociVersion)'
	start_container
	assert_state running
	cleat exec "$ID" true
	cleat update --pids-limit 9 "$ID"
	run_cleat delete --force "$ID"
	assert_equal "$stderr" ''
	assert_nothing_left
}

@test "a seccomp rule that names no call is warned of" {
	set_command true
	# Docker's profiles once had a "name", which the specification does not know.
	config '.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{name: "mkdir", action: "SCMP_ACT_ERRNO"}]}'
	run_container
	assert_success
	assert_stderr_has 'linux.seccomp.syscalls[0].names' 'no effect'
}

@test "a part of the config that is left out or guessed is warned of, with no variable's text" {
	set_command true
	config '.ociVersion = "2.0.0" | .process += {user: {uid: 7}, env: ["PATH=/bin", "hunter2"]} |
		.linux.personality = {domain: "LINUX", flags: ["ADDR_NO_RANDOMIZE"]} |
		.annotations = {"run.oci.systemd.subgroup": "inner", "run.oci.hooks.stdout": "output"} |
		.hooks.startContainer = [{path: "/bin/true"}]'
	run_container --console-socket "$WORK/absent"
	assert_success
	assert_stderr_has 2.0.0 process.user.gid 'process.env[1]' personality.flags run.oci.systemd.subgroup \
		startContainer --console-socket
	[[ $stderr != *hunter2* ]]
}

@test "a run in the foreground sends its terminal to a console socket" {
	config '.process.terminal = true'
	set_script 'tty; exit 7'
	console_listen
	run_container --console-socket "$CONSOLE_SOCKET" </dev/null
	assert_failure 7
	assert_output
	wait_output /dev/pts/0 "$CONSOLE_OUT"
}

@test "an annotation of crun's that asks for a protection is enforced or refused" {
	config '.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["no_such_call"], action: "SCMP_ACT_LOG"}]}'
	assert_each_refused <<-'END'
		.annotations["run.oci.handler"] = "krun" => run.oci.handler
		.annotations["run.oci.seccomp_bpf_data"] = "BgAAAAAA/38=" => run.oci.seccomp_bpf_data & linux.seccomp
		.annotations["run.oci.seccomp.plugins"] = "plugin.so" => run.oci.seccomp.plugins
		.annotations["run.oci.seccomp_fail_unknown_syscall"] = "1" => linux.seccomp.syscalls[0] & no_such_call
	END
}

@test "run.oci.seccomp.receiver gets the listener" {
	background "$HELPERS/seccomp-agent" "$WORK/agent" 33 >"$WORK/states"
	wait_for test -S "$WORK/agent"
	config --arg path "$WORK/agent" '.annotations["run.oci.seccomp.receiver"] = $path |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["mkdir", "mkdirat"], action: "SCMP_ACT_NOTIFY"}]}'
	set_command mkdir /dev/new
	run_container
	assert_error 'out of domain'
}

@test "a createContainer hook in a user namespace writes to the hooks' file, before the container is named" {
	use_userns
	config --arg file "$WORK/output" '.hostname = "box" | .annotations["run.oci.hooks.stdout"] = $file |
		.hooks.createContainer = [{path: "/bin/cat", args: ["cat", "/proc/sys/kernel/hostname"]}]'
	set_command hostname
	run_container
	assert_output box
	assert_file "$WORK/output" "$(</proc/sys/kernel/hostname)"
}
