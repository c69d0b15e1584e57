#!/usr/bin/env bats
# Podman's defaults on a host with systemd, cgroup v2 and AppArmor.

load ../engines/helpers
load ../engines/podman
load ../engines/guest

setup_file() {
	guest_setup apparmor
}

teardown_file() {
	guest_teardown
}

has_counted() { # NUMBER
	(($(wc -l <"$WORK/counter.log") >= $1))
}

@test "podman container checkpoint and restore: a counter goes on, confined and limited as before" {
	# shellcheck disable=SC2016 # for the container's shell
	id=$(podman run -d --name c --memory 128m --log-driver k8s-file --log-opt path="$WORK/counter.log" "$IMAGE" \
		sh -c 'i=0; while :; do i=$((i + 1)); echo $i; sleep 0.1; done')
	eventually has_counted 2
	podman container checkpoint c || fail "$(grep -rh -B3 'Error (' /var/lib/containers/storage/*/"$id"/userdata/*.log)"
	prints '' find /run/cleat -mindepth 1 -maxdepth 1 ! -name '.@seccomp-*'
	saved=$(wc -l <"$WORK/counter.log")

	podman container restore c || fail "$(grep -rh -B3 'Error (' /var/lib/containers/storage/*/"$id"/userdata/*.log)"
	eventually has_counted $((saved + 2))
	pid=$(podman_pid c)
	mentions "0::/machine.slice/libpod-$id.scope" cat "/proc/$pid/cgroup"
	mentions containers-default cat "/proc/$pid/attr/apparmor/current"
	prints $((128 << 20)) memory_limit "$pid"
	mentions eth0 cat "/proc/$pid/net/dev"

	# conmon has become its parent.
	kill -KILL "$pid"
	prints 137 podman wait c
	prints '' awk '$4 != NR' "$WORK/counter.log"
	podman rm c
	guest_nothing_left /run/cleat "$pid"
}
