# shellcheck shell=bash
# Starts containerd. Call after host_setup.

# containerd_select 1|2: puts that major version first in PATH, with the Docker of the same Debian suite.
containerd_select() {
	[[ $1 == 1 ]] || ln -s "$ENGINE_CACHE"/unstable/programs/* "$WORK/bin/"
	hash -r
	mentions " $1." containerd --version
	echo "# $(containerd --version)" >&3
}

containerd_start() {
	daemon_start containerd
	eventually test -S /run/containerd/containerd.sock
	eventually ctr version
}
