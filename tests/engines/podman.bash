# shellcheck shell=bash
# Sets up Podman with the file from contrib/podman. Call after host_setup.

# podman_setup 4|5 root|rootless: afterwards `podman` and `buildah` are that version and user.
podman_setup() {
	local program=/usr/bin/podman as=
	mkdir -p /etc/containers/containers.conf.d
	cp "$CHECKOUT/contrib/podman/50-cleat.conf" /etc/containers/containers.conf.d/
	# These suit a host with no systemd that may not raise limits; none is about the runtime.
	cat >/etc/containers/containers.conf <<-END
		[containers]
		netns = "none"
		log_driver = "k8s-file"
		default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
		seccomp_profile = "/usr/share/containers/seccomp.json"
		[network]
		network_config_dir = "$WORK/home/networks"
		[engine]
		cgroup_manager = "cgroupfs"
		events_logger = "file"
		hooks_dir = ["$WORK/home"]
	END
	if [[ $1 == 5 ]]; then
		# The cache is in root's home, where no other user can reach it.
		mount -m --bind "$ENGINE_CACHE/podman5" "$WORK/podman5"
		program=$WORK/podman5/bin/podman
		cp "$WORK/podman5/share/containers/seccomp.json" /usr/share/containers/
		cat >>/etc/containers/containers.conf <<-END
			conmon_path = ["$WORK/podman5/bin/conmon"]
			helper_binaries_dir = ["$WORK/podman5/lib/podman", "/usr/libexec/podman"]
		END
		# This build would look for both files under its own prefix.
		export CONTAINERS_CONF=/etc/containers/containers.conf
		export CONTAINERS_CONF_OVERRIDE=/etc/containers/containers.conf.d/50-cleat.conf
		install -D -m 644 {/etc,"$HOME/.config"}/containers/policy.json
		export PODMAN_IGNORE_CGROUPSV1_WARNING=1
	fi
	host_share_mounts # Podman unmounts from other namespaces too
	export STATE_ROOT=/run/cleat
	if [[ $2 == rootless ]]; then
		echo "engines:x:60123:60123::$HOME:/bin/sh" >>/etc/passwd
		echo engines:x:60123: >>/etc/group
		echo engines:100000:65536 | tee /etc/subuid >/etc/subgid
		install -d -m 700 /run/user/60123
		chown -R engines: /run/user/60123 "$HOME"
		as="setpriv --reuid engines --regid engines --clear-groups env USER=engines XDG_RUNTIME_DIR=/run/user/60123"
		STATE_ROOT=/run/user/60123/cleat
	fi
	# conmon leaves a file named oom in the folder that it was started in.
	printf '#!/bin/sh\ncd %q\nexec %s %s "$@" 3>&-\n' "$HOME" "$as" "$program" >"$WORK/bin/podman"
	printf '#!/bin/sh\ncd %q\nexec %s %s "$@" 3>&-\n' "$HOME" "$as" /usr/bin/buildah >"$WORK/bin/buildah"
	chmod +x "$WORK"/bin/{podman,buildah}
}

podman_load_image() {
	podman load -q -i "$WORK/image.tar"
}

# podman_serve NAME [OPTION...]: starts $SERVE in the background and waits until it is ready.
podman_serve() {
	podman run -d --name "$@" "$IMAGE" sh -c "$SERVE"
	eventually prints ready podman logs "$1"
}

podman_pid() {
	podman inspect -f '{{.State.Pid}}' "$1"
}
