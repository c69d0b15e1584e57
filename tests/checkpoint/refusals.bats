#!/usr/bin/env bats
# What checkpoint and restore refuse, and that nothing is lost or left behind when they do.
# shellcheck disable=SC2154 # the harness sets $stderr

load helpers

refuse_restore() { # TEXT...
	run_cleat restore --detach --image-path "$IMAGES" --pid-file "$WORK/pid" "$ID"
	assert_error "$@"
	[[ ! -e $WORK/pid ]]
	assert_nothing_left
	cp "$WORK/config.json" "$BUNDLE/"
}

# CVE-2026-119101 in runc, CVE-2026-115520 in crun.
@test "a link in the image cannot put CRIU's syntax into the name of a mount" {
	mkdir "$WORK/volume" "$WORK/canary"
	mkdir -p "$ROOTFS/mnt/x]:$WORK/canary"
	ln -s "/mnt/x]:$WORK/canary" "$ROOTFS/data"
	add_mount bind "$WORK/volume" /data bind
	start_counter
	run_cleat checkpoint --image-path "$IMAGES" "$ID"
	assert_error "cannot checkpoint the mount on /mnt/x]:$WORK/canary" "brackets"
	assert_state running
	[[ ! -e $IMAGES ]]
}

@test "a restore has the config's mounts and namespaces, or is refused and leaves nothing" {
	mkdir "$WORK"/{open,closed} "$ROOTFS"/mnt/{a,b}
	ln -s /mnt/a "$ROOTFS/open"
	ln -s /mnt/b "$ROOTFS/closed"
	add_mount bind "$WORK/open" /open bind rw
	add_mount bind "$WORK/closed" /closed bind ro
	start_counter
	checkpoint
	cp config.json "$WORK/"

	# The image has changed since: a link leads to the host, or the read-only volume to the writable place.
	ln -sfn "/mnt/a]:$WORK/closed" "$ROOTFS/open"
	refuse_restore "the config has a mount on /mnt/a]:$WORK/closed that is not in the checkpoint"
	ln -sfn /mnt/b "$ROOTFS/open"
	ln -sfn /mnt/a "$ROOTFS/closed"
	refuse_restore "the config makes /mnt/a ro, and the checkpoint does not"
	ln -sfn /mnt/a "$ROOTFS/open"
	ln -sfn /mnt/b "$ROOTFS/closed"

	config '.mounts |= map(select(.destination != "/open"))'
	refuse_restore "the checkpoint has a mount on /mnt/a that is not in the config"
	mkdir "$WORK/volume" # on a tmpfs, as /dev/shm was
	config --arg source "$WORK/volume" '(.mounts[] | select(.destination == "/dev/shm")) |= {destination, $source, options: ["bind"]}'
	refuse_restore "the config has a mount on /dev/shm that is not in the checkpoint"
	config '.linux.maskedPaths += ["/etc/passwd"]'
	refuse_restore "the config has a mount on /etc/passwd that is not in the checkpoint"
	without_namespace ipc
	refuse_restore "linux.namespaces: the checkpoint has a new ipc namespace"
	config '.annotations["run.cleat.landlock"] = "if-available"'
	refuse_restore 'annotations["run.cleat.landlock"]: a restore cannot honour it'
	config '.hooks.createRuntime = [{path: "/bin/sh", args: ["sh", "-c", "echo no network; exit 1"]}]'
	refuse_restore "hooks.createRuntime[0]" "no network"

	run_cleat restore --detach --image-path "$IMAGES" --lsm-profile apparmor:any "$ID"
	assert_error "--lsm-profile: CRIU cannot confine processes that were saved unconfined"

	mv "$IMAGES/pstree.img" "$WORK/"
	refuse_restore "CRIU failed" "$IMAGES/restore.log"
	mv "$WORK/pstree.img" "$IMAGES/"
	sed -i.kept 's/"version": 1/"version": 2/' "$IMAGES/cleat.json"
	refuse_restore "cleat.json has format version 2"
	mv "$IMAGES"/cleat.json{.kept,}

	restore
	assert_counts_on
}

@test "bad requests are refused by name, and so is a host without CRIU" {
	set_script "$COUNTER"
	: >"$WORK/file"
	add_mount bind "$WORK/file" /etc/file bind
	create_container
	run_cleat checkpoint "$ID"
	assert_error "cannot checkpoint container $ID, which is created"
	cleat start "$ID"
	run_cleat checkpoint --page-server nowhere "$ID"
	assert_error "--page-server: expected ADDRESS:PORT"
	run_cleat checkpoint --parent-path ../missing "$ID"
	assert_error "--parent-path: cannot find checkpoint/../missing"
	rm "$WORK/file"
	run_cleat checkpoint "$ID"
	assert_error "cannot checkpoint the mount on /etc/file: its source was removed"
	run_cleat restore --image-path "$WORK/missing" other
	assert_error "--image-path: cannot open $WORK/missing"

	first=$ID
	new_container init
	without_namespace network
	config 'del(.process.rlimits) | .annotations["run.cleat.init"] = "true"'
	start_counter
	run_cleat checkpoint "$ID"
	assert_error 'annotations["run.cleat.init"]: a restore cannot honour it'
	assert_state running
	assert_state running "$first"

	# Podman's probe for restoring into a pod.
	run_cleat restore --lsm-mount-context
	assert_match "$stderr" 'flag needs an argument|requires an argument'

	# shellcheck disable=SC2016 # for the inner shell
	capture unshare -m bash -ec 'for criu in $(type -aP criu); do mount --bind /dev/null "$criu"; done; exec "$@"' \
		- "$CLEAT" --root "$STATE" checkpoint "$ID"
	assert_error "checkpoints need CRIU, which is not installed" "install the criu package"
	assert_state running
}

@test "a restore that loses its cgroup to another create leaves that cgroup alone" {
	start_counter
	checkpoint
	cgroup_hold_lock write
	run_cleat restore --detach --image-path "$IMAGES" "$ID"
	assert_error 'not empty'
	[[ -e $LOCKED && ! -e $STATE/$ID ]]
}
