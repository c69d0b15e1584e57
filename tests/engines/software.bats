#!/usr/bin/env bats
# Debian's own servers, under Podman with its bridge network.

load helpers
load podman

setup_file() {
	host_setup
	cleat_install
	podman_setup 4 root
}

teardown() {
	[[ ${BATS_TEST_COMPLETED:-} ]] || podman rm -af -t0
}

# debian_run OPTION... -- COMMAND...
debian_run() {
	local options=()
	while [[ $1 != -- ]]; do options+=("$1") && shift; done
	podman run --network bridge "${options[@]}" --rootfs "${DEBIAN_ROOT:?}:O" "${@:2}"
}

address_of() {
	podman inspect -f '{{.NetworkSettings.IPAddress}}' "$1"
}

@test "nginx serves a client from unprivileged workers, and stops on SIGTERM" {
	install -D -m 644 /dev/stdin "$WORK/site/index.html" <<<"served by nginx"
	debian_run -d --name web -v "$WORK/site:/var/www/html:ro" -- nginx -g 'daemon off;'
	eventually prints "served by nginx" busybox wget -qO- "$(address_of web)"
	mentions www-data podman top web user
	podman stop -t 100 web
	prints 0 podman wait web
	podman rm web
}

@test "Redis serves another container, saves on SIGTERM, and has its data after a restart" {
	debian_run -d --name db --user redis --memory 128m -v data:/var/lib/redis -- \
		redis-server --dir /var/lib/redis --protected-mode no --save '3600 1'
	eventually mentions "Ready to accept connections" podman logs db
	prints OK debian_run --rm -- redis-cli -h "$(address_of db)" set key kept
	podman stop -t 100 db
	prints 0 podman wait db
	mentions "DB saved on disk" podman logs db
	podman start db
	eventually prints kept podman exec db redis-cli get key
	podman rm -f -t0 db
}

@test "software: nothing is left" {
	nothing_left "$STATE_ROOT"
}
