#!/usr/bin/env bats
# Podman's defaults on a host with systemd, cgroup v2 and AppArmor. Emulation makes every call slow.

load helpers
load podman
load guest

setup_file() {
	guest_setup apparmor
}

teardown_file() {
	guest_teardown
}

# limits_follow_podman PID: for the container "c", which started with --memory 64m.
limits_follow_podman() {
	prints $((64 << 20)) memory_limit "$1"
	podman update --memory 96m c
	prints $((96 << 20)) memory_limit "$1"
	podman pause c
	is_frozen "$1"
	podman unpause c
}

@test "podman as root: a systemd scope with limits, and the default profile on run and exec" {
	id=$(podman run -d --name c --memory 64m --cap-add sys_admin "$IMAGE" sh -c "$SERVE")
	pid=$(podman_pid c)
	mentions "0::/machine.slice/libpod-$id.scope" cat "/proc/$pid/cgroup"
	assert_match "$(<"/proc/$pid/attr/apparmor/current")" '^containers-default-.* \(enforce\)$'
	# The capability would allow this mount; the profile does not.
	run ! podman exec c sh -c 'cat /proc/self/attr/apparmor/current; mount -t tmpfs none /tmp'
	assert_output_has "(enforce)" "Permission denied"
	limits_follow_podman "$pid"
	eventually pgrep -P "$pid" # the handler is in place
	podman stop -t 200 c
	prints 42 podman wait c
	podman rm c
	guest_nothing_left /run/cleat "$pid"
}

@test "podman rootless: a scope of the user's manager with limits" {
	systemctl start user@1000
	podman() {
		(cd / && setpriv --reuid tester --regid tester --init-groups --reset-env env XDG_RUNTIME_DIR=/run/user/1000 \
			systemd-run --user --scope --quiet podman "$@" 3>&-)
	}
	podman_load_image
	# The guest has no network for pasta to connect to.
	id=$(podman run -d --name c --memory 64m --network none "$IMAGE" sh -c "$SERVE")
	pid=$(podman_pid c)
	mentions "/user@1000.service/user.slice/libpod-$id.scope" cat "/proc/$pid/cgroup"
	prints 1000 stat -c %u "/proc/$pid"
	prints /dev/pts/0 podman exec -t c tty
	limits_follow_podman "$pid"
	eventually pgrep -P "$pid" # the handler is in place
	podman stop -t 200 c
	prints 42 podman wait c
	podman rm c
	guest_nothing_left /run/user/1000/cleat "$pid" --user --machine tester@
}
