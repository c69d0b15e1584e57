# The runtime is killed at any instant, and `delete --force` then leaves nothing.
# shellcheck disable=SC2030,SC2031,SC2034,SC2154 # variables shared with the harness

load ../integration/helpers
load ../integration/inspect
load stress

# With no pid namespace, only the cgroup knows of this child.
use_stray_child() {
	drop_namespace pid
	set_script 'sleep 3600 & exec sleep 3600'
}

start_paused() {
	start_container && cleat pause "$ID"
}

@test "create is killed at each step, its own and its child's" {
	use_busy_config
	at_each_step kill '*' true assert_deletable create "$ID"
}

@test "run with a user namespace is killed at each step" {
	use_busy_config
	use_userns
	set_command true
	at_each_step kill '*' true assert_deletable run "$ID"
}

assert_deletable_and_root_kept() {
	assert_deletable || return
	[[ -x $ROOTFS/bin/busybox && -e $WORK/volume/file ]] || fail "delete went into the root or a volume"
}

@test "run without a mount namespace is killed at each step" {
	use_busy_config
	drop_namespace mount
	install -D /dev/null "$WORK/volume/file"
	add_mount bind "$WORK/volume" /mnt bind
	config '.root.readonly = false'
	set_command true
	at_each_step kill '*' true assert_deletable_and_root_kept run "$ID"
}

@test "start is killed at each step" {
	use_busy_config
	use_stray_child
	at_each_step kill '*' create_container assert_deletable start "$ID"
}

assert_running_and_deletable() {
	assert_state running && assert_deletable
}

@test "exec is killed at each step, and the container runs on" {
	use_busy_config
	at_each_step kill '*' start_container assert_running_and_deletable exec --detach "$ID" sleep 3600
}

@test "update is killed at each step, and the container runs on" {
	use_busy_config
	echo '{"memory": {"limit": 33554432}, "pids": {"limit": 50}, "devices": [{"allow": false, "access": "rwm"},
		{"allow": true, "type": "c", "major": 60, "minor": 0, "access": "r"}]}' >"$WORK/resources.json"
	at_each_step kill '*' start_container assert_running_and_deletable update --resources "$WORK/resources.json" "$ID"
}

@test "delete is killed at each step, with a paused container that has a stray child" {
	use_busy_config
	use_stray_child
	at_each_step kill '*' start_paused assert_deletable delete --force "$ID"
}

# Untraced, so that the runtime and its child are really at work side by side. Every other time both are killed.
# The moments creep forward, and start over once create has had time to finish.
kill_create_at_moments() { # COUNT
	local killed=0 finished=0 micros=0 moment alone=(--foreground '')
	while ((killed < $1)); do
		micros=$((micros + micros / 16 + 100 + finished % 50))
		printf -v moment %d.%06d $((micros / 1000000)) $((micros % 1000000))
		# shellcheck disable=SC2086 # a flag or nothing
		capture timeout ${alone[killed % 2]} -s KILL "$moment" "$CLEAT" --root "$STATE" create "$ID" 2>/dev/null
		case $status in
		137) killed=$((killed + 1)) ;;
		0 | 124) finished=$((finished + 1)) micros=0 ;;
		*) assert_success || return ;;
		esac
		assert_deletable || fail "^^ after a kill at $moment s" || return
	done
	note "$killed creates were killed, and $finished finished first"
}

@test "create is killed at staggered moments" {
	use_busy_config
	config_apply
	scaled 1000
	kill_create_at_moments "$REPLY"
}
