# shellcheck shell=bash
# Podman as a guest's Debian ships it, with only the file from contrib/podman added.

guest_setup() {
	[[ ${TEST_GUEST:-} == "$1" ]] || fail "run this file with tests/run --guest $1" || return
	install -m 755 "${CLEAT:?}" /usr/local/bin/cleat
	install -D -m 644 "$CHECKOUT/contrib/podman/50-cleat.conf" /etc/containers/containers.conf.d/50-cleat.conf
	image_build
	podman_load_image
	export TMPDIR=/var/tmp WAIT_SECONDS=300
}

guest_teardown() {
	rm /etc/containers/containers.conf.d/50-cleat.conf
}

# guest_nothing_left STATE-ROOT PID [SYSTEMCTL-OPTION]...
guest_nothing_left() {
	has_exited "$2"
	prints '' find "$1" -mindepth 1 -maxdepth 1 ! -name @seccomp
	eventually prints '' systemctl "${@:3}" list-units --all --no-legend 'libpod-*'
	eventually prints '' stray_objects
}
