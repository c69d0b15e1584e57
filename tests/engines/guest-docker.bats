#!/usr/bin/env bats
# containerd and Docker with the systemd cgroup driver, as a guest's Debian ships and starts them.
# Emulation makes every call slow.

load helpers
load guest

setup_file() {
	guest_prepare apparmor
	install -D -m 644 "$CHECKOUT/contrib/docker/daemon.json" /etc/docker/daemon.json
	# Docker's bridge and firewall rules would outlast this file.
	echo 'DOCKER_OPTS="--bridge=none --iptables=false --ip6tables=false"' >/etc/default/docker
	systemctl start docker
	docker load -q -i "$WORK/image.tar"
	ctr image import "$WORK/image.tar"
}

teardown() {
	[[ ${BATS_TEST_COMPLETED:-} ]] || journalctl -n 20 -u docker -u containerd
	[[ -S /run/dbus/system_bus_socket ]] || systemctl start dbus.socket dbus.service
}

teardown_file() {
	systemctl stop docker.socket docker containerd
}

# A node of kind has systemd, and no bus.
dbus_stop() {
	systemctl stop dbus.socket dbus.service
	rm -f /run/dbus/system_bus_socket
}

# in_scope PID UNIT MIB: systemd has the process in that unit, and it and the kernel agree on the memory limit.
in_scope() {
	prints "0::/system.slice/$2" cat "/proc/$1/cgroup"
	prints "MemoryMax=$(($3 << 20))" systemctl show -p MemoryMax "$2"
	prints $(($3 << 20)) memory_limit "$1"
}

docker_in_scope() {
	local id pid
	id=$(docker run -d --network none --memory 64m "$IMAGE" sh -c "$SERVE")
	pid=$(docker inspect -f '{{.State.Pid}}' "$id")
	in_scope "$pid" "docker-$id.scope" 64
	docker update --memory 96m "$id"
	in_scope "$pid" "docker-$id.scope" 96
	prints $'docker-default (enforce)\n'$((96 << 20)) docker exec "$id" \
		cat /proc/self/attr/apparmor/current /sys/fs/cgroup/memory.max
	docker pause "$id"
	is_frozen "$pid"
	docker unpause "$id"
	eventually pgrep -P "$pid" # the handler is in place
	docker stop -t 200 "$id"
	prints 42 docker wait "$id"
	docker rm "$id"
	guest_nothing_left /run/docker/runtime-runc/moby "$pid"
}

containerd_in_scope() {
	local id=test-$BATS_TEST_NUMBER pid
	ctr run -d --runc-binary cleat --runc-systemd-cgroup --cgroup "system.slice:ctr:$id" \
		--memory-limit $((64 << 20)) --pid-file "$WORK/pid" "$IMAGE" "$id" sleep inf
	pid=$(<"$WORK/pid")
	in_scope "$pid" "ctr-$id.scope" 64
	# Into a file, as ctr may drop the output of a process that has ended.
	ctr task exec --exec-id one "$id" sh -c 'cat /proc/self/cgroup >/tmp/file'
	prints "0::/system.slice/ctr-$id.scope" cat "/proc/$pid/root/tmp/file"
	ctr task metrics --format json "$id" | jq -e '.memory.usage_limit == 67108864'
	ctr task rm --force "$id"
	ctr container rm "$id"
	guest_nothing_left /run/containerd/runc/default "$pid"
}

@test "docker: a systemd scope with limits, and the default profile on exec" {
	prints "cleat systemd" docker info -f '{{.DefaultRuntime}} {{.CgroupDriver}}'
	docker_in_scope
}

@test "containerd: a systemd scope with limits" {
	containerd_in_scope
}

@test "docker: a systemd scope with no D-Bus daemon" {
	dbus_stop
	docker_in_scope
	refute pgrep -f '^[^ ]*dbus-daemon --system'
}

@test "containerd: a systemd scope with no D-Bus daemon" {
	dbus_stop
	containerd_in_scope
	refute pgrep -f '^[^ ]*dbus-daemon --system'
}
