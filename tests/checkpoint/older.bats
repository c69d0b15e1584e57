#!/usr/bin/env bats
# Checkpoints of the first release, which made other mounts from some configs than cleat does now. CRIU's images
# fit only the machine that wrote them, so each is made here, from a config that spells out those mounts.

load helpers

@test "a checkpoint keeps the flags and places that the first release gave its mounts" {
	mkdir -p "$WORK"/{strict,dots} "$ROOTFS/mnt/deep/er"
	ln -s /mnt/deep/er "$ROOTFS/link"
	mount -t tmpfs -o nosuid,nodev,noexec strict "$WORK/strict"
	defer umount "$WORK/strict"
	add_mount bind "$WORK/strict" /mnt/one rbind ro
	add_mount bind "$WORK/strict" /mnt/two rbind ro
	add_mount bind "$WORK/dots" /link/../dots rbind
	config '(.mounts[] | select(.type == "cgroup")).options = ["ro"]'
	config_apply
	cp config.json "$WORK/"

	# It kept the flags of a source, and followed a link before the "..".
	config '.mounts[-3, -2].options += ["nosuid", "nodev", "noexec"] | .mounts[-1].destination = "/mnt/deep/dots"'
	start_counter
	mounts_of "$PID" && before=$REPLY
	checkpoint
	cp "$WORK/config.json" .
	# It gave the tmpfs of a v1 cgroup mount no flag but the config's.
	jq '(.mounts[] | select(.point == "/sys/fs/cgroup" and .type == "tmpfs")).restrictions = 1' \
		"$IMAGES/cleat.json" >"$WORK/manifest"
	cp "$WORK/manifest" "$IMAGES/cleat.json"

	restore
	assert_counts_on
	mounts_of "$PID" && assert_equal "$REPLY" "$before"
}
