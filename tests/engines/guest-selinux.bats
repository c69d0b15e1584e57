#!/usr/bin/env bats
# Podman's defaults on a host with systemd, cgroup v2 and SELinux enforcing.

load helpers
load podman
load guest

setup_file() {
	guest_setup selinux
}

teardown_file() {
	guest_teardown
}

@test "podman as root: run and exec get the container's label, which guards its volume" {
	prints 1 cat /sys/fs/selinux/enforce
	install -D -m 644 /dev/stdin /srv/private/file <<<secret
	id=$(podman run -d --name c -v /srv/private:/data:Z "$IMAGE")
	read -r pid label mount_label < <(podman inspect -f '{{.State.Pid}} {{.ProcessLabel}} {{.MountLabel}}' c)
	assert_match "$label" ':container_t:s0:c[0-9]+,c[0-9]+$'
	prints "$label" tr -d '\0' <"/proc/$pid/attr/current"
	prints "$mount_label" stat -c %C "/proc/$pid/root/dev"
	mentions "0::/machine.slice/libpod-$id.scope" cat "/proc/$pid/cgroup"
	prints "secret"$'\n'"$label" podman exec c sh -c 'cat /data/file; tr -d "\0" </proc/self/attr/current'
	run -1 podman run --rm -v /srv/private:/data "$IMAGE" cat /data/file
	assert_output_has "Permission denied"
	podman rm -f -t0 c
	guest_nothing_left /run/cleat "$pid"
}
