#!/usr/bin/env bats
# The six kinds of hook: order, namespaces, input, failure and time-out.
# shellcheck disable=SC2034 # variables shared with the harness

load helpers
load inspect

KINDS=(prestart createRuntime createContainer startContainer poststart poststop)

setup() {
	harness_setup
	# The same path leads here on the host and in the container.
	LOG=$WORK/log
	mkdir -m 777 "$LOG"
	add_mount none "$LOG" "$LOG" bind
}

# The script has the kind as $0 and the shared folder as $LOG.
add_hook() { # KIND SCRIPT [TIMEOUT]
	config --arg kind "$1" --arg script "$2" --argjson timeout "${3:-null}" --arg log "$LOG" '.hooks[$kind] += [{
		path: "/bin/sh", args: ["sh", "-c", $script, $kind], env: ["PATH=/usr/bin:/bin", "LOG=" + $log],
		timeout: $timeout}]'
}

@test "hooks run in order, each during its own command" {
	for kind in "${KINDS[@]}"; do
		add_hook "$kind" 'echo "$0 1" >>$LOG/order'
		add_hook "$kind" 'echo "$0 2" >>$LOG/order'
	done
	add_hook poststart "cat /proc/\$(cat $BUNDLE.pid)/comm >\$LOG/program"
	set_command sleep 1000
	create_container
	assert_table "$LOG/order" {prestart,createRuntime,createContainer}\ {1,2}
	: >"$LOG/order"
	cleat start "$ID"
	assert_table "$LOG/order" {startContainer,poststart}\ {1,2}
	assert_file "$LOG/program" sleep
	: >"$LOG/order"
	cleat exec "$ID" true
	cleat kill "$ID" KILL
	wait_status stopped
	assert_file "$LOG/order" ''
	cleat delete "$ID"
	assert_table "$LOG/order" poststop\ {1,2}
}

@test "each hook reads the state, and runs in its own namespaces" {
	for kind in "${KINDS[@]}"; do
		add_hook "$kind" 'cat >$LOG/$0.json; readlink /proc/self/ns/net >$LOG/$0.net; [ -e /marker ] && echo $0 >>$LOG/inside; :'
	done
	: >"$ROOTFS/marker"
	config '.annotations = {key: "value"}'
	set_command sleep 1000
	cd "$WORK"
	start_container --bundle bundle
	inside=$(readlink "/proc/$PID/ns/net") outside=$(readlink /proc/self/ns/net)
	cleat delete --force "$ID"
	for kind in prestart createRuntime poststart poststop; do assert_file "$LOG/$kind.net" "$outside"; done
	for kind in createContainer startContainer; do assert_file "$LOG/$kind.net" "$inside"; done
	assert_file "$LOG/inside" startContainer

	cd "$LOG"
	capture jq -r --arg id "$ID" --arg bundle "$BUNDLE" 'select(.id == $id and .bundle == $bundle and
		.annotations.key == "value" and .ociVersion) | "\(.status) \(.pid // 0)"' "${KINDS[@]/%/.json}"
	assert_output "creating $PID" "creating $PID" 'creating 1' 'created 1' "running $PID" 'stopped 0'
}

@test "a hook gets exactly its arguments and environment, and no stray descriptor or signal state" {
	config --arg busybox "$ROOTFS/bin/busybox" --arg log "$LOG" --arg facts "$HELPERS/process-facts" '
		.hooks.createRuntime = [
			{path: $busybox, args: ["cp", "/proc/self/environ", "/proc/self/status", $log], env: ["A=b c"]},
			{path: $busybox, args: ["sh", "-c", "\($facts) descriptors >\($log)/descriptors"]}, {path: "/bin/true"}]'
	RUN_AS=(env --ignore-signal=PIPE --block-signal=USR1)
	create_container 9</
	assert_equal "$(tr '\0' ';' <"$LOG/environ")" 'A=b c;'
	file_has "$LOG/status" $'SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000'
	assert_file "$LOG/descriptors" 'open: 0 1 2'
}

@test "create's hooks see the mounts and a writable root, and what they add stays" {
	add_hook createRuntime "nsenter --mount --target \$(jq .pid) mount -t tmpfs from-hook $ROOTFS/mnt"
	add_hook createContainer "ls -d $ROOTFS/proc/1 $ROOTFS/dev/null >\$LOG/seen && echo written >$ROOTFS/file &&
		pwd -P >\$LOG/folder"
	set_script 'cat /file; grep -c from-hook /proc/mounts; touch /file'
	run_container
	assert_output written 1
	assert_stderr_has 'Read-only file system'
	assert_table "$LOG/seen" "$ROOTFS/dev/null" "$ROOTFS/proc/1"
	assert_file "$LOG/folder" "$ROOTFS"
}

@test "a hook may ask for the state, leave a large one unread, and leave a daemon behind" {
	for kind in createRuntime poststart; do
		add_hook "$kind" "$CLEAT --root $STATE state $ID | jq -r .status >>\$LOG/states"
	done
	add_hook startContainer :
	add_hook createRuntime 'sleep 1000 & echo $! >$LOG/daemon'
	config '.annotations.large = "x" * 300000'
	set_command sleep 1000
	start_container
	assert_table "$LOG/states" creating running
	kill "$(<"$LOG/daemon")"
}

@test "startContainer runs as the container's user with its restrictions" {
	use_userns
	config '.process.user = {uid: 1000, gid: 1000}'
	add_hook createContainer 'id -u >$LOG/create'
	add_hook startContainer '{ id -u; grep -E "CapEff|NoNewPrivs" /proc/self/status; } >$LOG/start'
	set_command true
	run_container
	assert_success
	assert_file "$LOG/create" 0
	assert_table "$LOG/start" 1000 'CapEff: 0000000000000000' 'NoNewPrivs: 1'
}

# Runs a container whose second hook of each kind but poststop is SCRIPT.
assert_hook_stops_container() { # SCRIPT TIMEOUT TEXT...
	local kind
	set_script "echo program >>$LOG/ran; exec sleep 1000"
	for kind in "${KINDS[@]::5}"; do
		: >"$LOG/ran"
		config 'del(.hooks)'
		add_hook "$kind" :
		add_hook "$kind" "$1" "$2"
		add_hook "$kind" 'echo later >>$LOG/ran'
		add_hook poststop 'echo poststop >>$LOG/ran'
		run_container
		assert_error "hooks.${kind}[1]" "${@:3}"
		assert_nothing_left
		read_file "$LOG/ran"
		[[ $kind != poststart ]] || REPLY=${REPLY#program$'\n'}
		assert_equal "$kind: $REPLY" "$kind: poststop"
	done
}

@test "a failing hook stops the container, is quoted, and poststop still runs" {
	assert_hook_stops_container 'echo the reason >&2; exit 13' null 13 'the reason'
}

@test "a hook that passes its time-out is killed with its children, and stops the container" {
	assert_hook_stops_container 'sleep 1000; :' 1 time
}

@test "a failing start hook fails start and stops the container" {
	set_command sleep 1000
	for kind in startContainer poststart; do
		config 'del(.hooks)'
		add_hook "$kind" 'kill -KILL $$'
		create_container
		run_cleat start "$ID"
		assert_error "hooks.${kind}[0]"
		wait_gone "$PID"
		cleat delete --force "$ID"
	done
}

@test "a poststop hook that fails or hangs is a warning, and the others run" {
	add_hook poststop 'exit 13'
	add_hook poststop 'exec sleep 1000' 1
	add_hook poststop 'echo last >$LOG/ran'
	set_command true
	run_container
	assert_success
	assert_stderr_has 'hooks.poststop[0]' 'hooks.poststop[1]'
	assert_file "$LOG/ran" last
	assert_nothing_left
}

@test "bad hooks are refused" {
	assert_each_refused <<-'END'
		.hooks.poststop = [{path: ""}] => hooks.poststop[0].path & a value is required
		.hooks.createContainer = [{path: "bin/true"}] => hooks.createContainer[0].path & absolute
		.hooks.prestart = [{path: "./absent"}] => hooks.prestart[0] & /absent
		.hooks.prestart = [{path: "/bin/true"}] | .annotations["run.oci.hooks.stderr"] = "/absent/log" => run.oci.hooks.stderr & /absent/log
		.hooks.poststop = [{args: ["true"]}] => hooks.poststop[0] & path
		.hooks.poststart = [{path: "/bin/true", timeout: -1}] => hooks.poststart[0].timeout
		.hooks.createRuntime = [{path: "/absent/hook"}] => hooks.createRuntime[0] & /absent/hook
		.hooks.createContainer = [{path: "/etc/passwd"}] => hooks.createContainer[0] & /etc/passwd
	END
}

@test "a hook's CRLF line ends and its missing interpreter are named" {
	config --arg hook "$LOG/hook" '.hooks.createRuntime = [{path: $hook}]'
	printf '#!/bin/sh\r\n' >"$LOG/hook"
	chmod +x "$LOG/hook"
	run_container
	assert_error 'hooks.createRuntime[0]' 'its interpreter "/bin/sh\r"' CRLF
	printf '#!/absent/shell\n' >"$LOG/hook"
	run_container
	assert_error 'its interpreter "/absent/shell"' 'to the host'
}

@test "a run that is told to end during a hook starts no program, and leaves nothing" {
	add_hook createRuntime 'kill -TERM $PPID'
	add_hook poststop 'echo poststop >>$LOG/ran'
	set_script "echo program >>$LOG/ran"
	run_container --keep
	assert_error "interrupted by SIGTERM"
	assert_file "$LOG/ran" poststop
	assert_nothing_left
}

@test "delete --force ends a run that had no process yet, though its hook never returns" {
	require tool strace
	add_hook startContainer 'exec sleep 1000'
	set_script "touch $LOG/ran"
	config_apply
	background strace -o /dev/null -e trace=clone3 -e inject=clone3:delay_enter=1000000 \
		"$CLEAT" --root "$STATE" run --bundle "$BUNDLE" "$ID"
	local runner=$!
	wait_for test -e "$STATE/$ID/gate.next"
	cleat delete --force "$ID"
	wait_exit "$runner"
	assert_failure
	refute test -e "$LOG/ran"
	assert_nothing_left
}

@test "a relative hook is found in the bundle or in PATH, and a timeout of 0 is none" {
	printf '#!/bin/sh\necho "$1" >>%s\n' "$LOG/ran" >"$BUNDLE/hook"
	chmod +x "$BUNDLE/hook"
	config --arg log "$LOG" '.hooks = {prestart: [{path: "hook", args: ["hook", "bare"], timeout: 0}],
		poststart: [{path: "sh", args: ["sh", "-c", "echo searched >>\($log)/ran"]}],
		poststop: [{path: "./hook", args: ["hook", "dotted"]}]}'
	set_command true
	config_apply
	cd /
	run_container --bundle "$BUNDLE"
	assert_success
	assert_table "$LOG/ran" bare searched dotted
}

@test "a hook with no env has the caller's on the host, none in createContainer, and the process's in startContainer" {
	config --arg log "$LOG" 'reduce ("createRuntime", "createContainer") as $kind (.;
		.hooks[$kind] = [{path: "/bin/sh", args: ["sh", "-c", "echo ${WORD-unset} >>\($log)/seen"]}])'
	config '.hooks.startContainer = [.hooks.createRuntime[0] + {env: []}] | .process.env += ["WORD=process"]'
	set_command true
	WORD=inherited run_container
	assert_success
	assert_table "$LOG/seen" inherited unset process
}

@test "run.oci.hooks.stdout and stderr collect the output of every hook outside the container" {
	for kind in "${KINDS[@]}"; do add_hook "$kind" 'echo $0; echo "$0 error" >&2'; done
	echo earlier >"$WORK/errors"
	config --arg errors "$WORK/errors" '.annotations = {"run.oci.hooks.stdout": "output", "run.oci.hooks.stderr": $errors}'
	set_command true
	run_container
	assert_success
	assert_table "$BUNDLE/output" prestart createRuntime createContainer poststart poststop
	assert_table "$WORK/errors" earlier {prestart,createRuntime,createContainer,poststart,poststop}\ error
	assert_equal "$(stat -c %a "$BUNDLE/output")" 600
}
