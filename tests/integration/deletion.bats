#!/usr/bin/env bats
# When a container stops existing, as its hooks and later commands see it.

load helpers

add_hook() { # KIND SCRIPT
	config --arg kind "$1" --arg script "$2" '.hooks[$kind] += [{path: "/bin/sh", args: ["sh", "-c", $script]}]'
}

@test "a poststop hook finds the container deleted" {
	add_hook poststop "exec >$WORK/seen 2>&1; $CLEAT --root $STATE state $ID; $CLEAT --root $STATE list --quiet"
	create_container
	cleat delete "$ID"
	assert_file "$WORK/seen" "cleat: container does not exist: $ID"
	assert_nothing_left
}

@test "if delete is killed during a poststop hook, the next delete runs the hook" {
	add_hook poststop "echo ran >>$WORK/ran; [ -e $WORK/again ] || kill -KILL \$PPID"
	create_container
	run_cleat delete --force "$ID"
	assert_status 137
	wait_status stopped
	: >"$WORK/again"
	cleat delete "$ID"
	assert_file "$WORK/ran" $'ran\nran'
	assert_nothing_left
}

@test "after a failed hook, start destroys the container and runs poststop" {
	local kind
	set_command sleep 999
	for kind in startContainer poststart; do
		config 'del(.hooks)'
		add_hook "$kind" 'exit 1'
		add_hook poststop "echo $kind >$WORK/ran"
		create_container
		run_cleat start "$ID"
		assert_error "hooks.${kind}[0]"
		assert_file "$WORK/ran" "$kind"
		wait_gone "$PID"
		assert_nothing_left
	done
}
