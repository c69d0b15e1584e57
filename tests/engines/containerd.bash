# shellcheck shell=bash
# Starts containerd. Call after host_setup.

# containerd_select 1|2: puts that major version first in PATH.
containerd_select() {
	[[ $1 == 1 ]] || ln -s "$ENGINE_CACHE"/unstable/programs/* "$WORK/bin/"
	hash -r
	mentions " $1." containerd --version
}

containerd_start() {
	daemon_start containerd
	eventually test -S /run/containerd/containerd.sock
	eventually ctr version
}
