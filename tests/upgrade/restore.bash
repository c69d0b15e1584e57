# What the tests of a release's checkpoints share. CRIU's images fit only the machine that wrote them, so each test
# makes its own. Load it after ../checkpoint/helpers.
# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # scripts for the container and for jq; variables of the harness

setup() {
	harness_setup
	require tool criu
}

use_checkpoint_config() {
	use_release_config
	fit_checkpoint
	IMAGES=$BUNDLE.images
}

# Adds mounts that the first release made differently from cleat today. It kept the flags of a bind's source, followed
# a link before a "..", and gave the tmpfs of a v1 cgroup mount only the flags in the config.
add_changed_mounts() {
	mkdir -p "$BUNDLE".{strict,dots} "$ROOTFS/mnt/deep/er"
	ln -s /mnt/deep/er "$ROOTFS/link"
	mount -t tmpfs -o nosuid,nodev,noexec strict "$BUNDLE.strict"
	add_mount bind "$BUNDLE.strict" /mnt/one rbind ro
	add_mount bind "$BUNDLE.strict" /mnt/two rbind ro
	add_mount bind "$BUNDLE.dots" /link/../dots rbind
	config '(.mounts[] | select(.type == "cgroup")).options = ["ro"]'
}

# The release starts the container, COMMAND dumps it, and the new build restores it.
save_and_restore() { # COMMAND...
	local before confinement
	use_checkpoint_config
	add_changed_mounts
	add_mount tmpfs tmpfs /tmp
	config '.linux.resources.pids.limit = 50 |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["acct"], action: "SCMP_ACT_ERRNO"}]}'
	as_release start_counter 'echo kept >/tmp/file'
	mounts_of "$PID" && before=$REPLY
	confinement=$(grep -E '^(Cap|NoNewPrivs|Seccomp:)' "/proc/$PID/status")
	"$@"
	wait_gone "$PID"

	restore
	assert_counts_on
	mounts_of "$PID" && assert_equal "$REPLY" "$before"
	assert_equal "$(grep -E '^(Cap|NoNewPrivs|Seccomp:)' "/proc/$PID/status")" "$confinement"
	assert_cgroup pids.max 50
	run_cleat exec "$ID" cat /tmp/file
	assert_output kept
	cleat delete --force "$ID"
	umount "$BUNDLE.strict"
}
