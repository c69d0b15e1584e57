# shellcheck shell=bash
# The engines as a guest's Debian ships them, with only the files from contrib added.

# guest_prepare KIND: installs cleat and writes the image, which an earlier file of this boot may have done.
guest_prepare() {
	[[ ${TEST_GUEST:-} == "$1" ]] || fail "run this file with tests/run --guest $1" || return
	install -m 755 "${CLEAT:?}" /usr/local/bin/cleat
	[[ -e $WORK/image.tar ]] || image_build
	export TMPDIR=/var/tmp WAIT_SECONDS=300
}

# guest_setup KIND: for Podman.
guest_setup() {
	guest_prepare "$1"
	install -D -m 644 "$CHECKOUT/contrib/podman/50-cleat.conf" /etc/containers/containers.conf.d/50-cleat.conf
	podman_load_image
}

guest_teardown() {
	rm /etc/containers/containers.conf.d/50-cleat.conf
}

# guest_nothing_left STATE-ROOT PID [SYSTEMCTL-OPTION]...
guest_nothing_left() {
	has_exited "$2"
	prints '' find "$1" -mindepth 1 -maxdepth 1 ! -name '.@seccomp-*'
	eventually prints '' systemctl "${@:3}" list-units --all --no-legend 'libpod-*' 'docker-*.scope' 'ctr-*'
	eventually prints '' stray_objects
}
