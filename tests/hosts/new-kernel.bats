#!/usr/bin/env bats
# The small stage that a root is built on since Linux 7.0. Run it with tests/run --guest new-kernel.
# shellcheck disable=SC2154,SC2016 # variables of the harness, and of the shell inside

load helpers
load ../integration/inspect
load ../integration/volumes

# Runs cleat, and checks whether it has copied the host's whole mount namespace.
assert_stage() { # small|whole ARG...
	local stage=small
	cleat_prepare "${@:2}"
	capture strace -f --seccomp-bpf -e trace=unshare -o "$WORK/calls" "${RUN_AS[@]}" "$CLEAT" --root "$STATE" "${@:2}"
	assert_success
	[[ $(<"$WORK/calls") != *CLONE_NEWNS* ]] || stage=whole
	assert_equal "$stage" "$1"
}

use_private_userns() {
	use_userns
	config '.linux.rootfsPropagation = "rprivate"'
}

add_hook() {
	config '.hooks.createContainer = [{path: "/usr/bin/true"}]'
}

# The hook forces a whole stage. Ids of mounts, devices and peer groups differ from run to run.
assert_stages_agree() {
	local small
	set_script 'sed -E "s/^[^ ]+ [^ ]+ [^ ]+ //; s/(shared|master):[0-9]+/\1/g" /proc/self/mountinfo | sort'
	assert_stage small run --bundle "$BUNDLE" "$ID"
	small=$output
	add_hook
	assert_stage whole run --bundle "$BUNDLE" "$ID"
	assert_equal "$small" "$output"
}

add_volumes() {
	host_tmpfs "$WORK/volume" noexec,shared
	host_tmpfs "$WORK/volume/sub" nosuid
	mkdir "$WORK/folder"
	touch "$WORK/folder/file"
	ln -s target "$WORK/link"
	add_mounts none "$WORK/volume" 'volume rbind' 'sealed rbind rro'
	add_mounts none "$WORK/volume/sub" 'sub bind'
	add_mounts none "$WORK/folder/file" 'file bind'
	add_mounts none "$WORK/link" 'link bind copy-symlink'
}

@test "both stages give the same mounts" {
	add_volumes
	assert_stages_agree
}

@test "both stages give the same mounts in a user namespace" {
	use_private_userns
	add_volumes
	assert_stages_agree
}

@test "both stages give the same mounts where the host has an unbindable one in a volume" {
	add_volumes
	host_tmpfs "$WORK/volume/other" unbindable
	assert_stages_agree
}

@test "in a user namespace, an unbindable mount of the host's keeps covering a part of a volume" {
	use_private_userns
	host_tmpfs "$WORK/volume"
	mkdir "$WORK/volume/cover"
	touch "$WORK/volume/cover/secret"
	host_tmpfs "$WORK/volume/cover" unbindable
	touch "$WORK/volume/cover/shown"
	add_mounts none "$WORK/volume" 'volume rbind'
	set_command ls /mnt/volume/cover
	assert_stage small run --bundle "$BUNDLE" "$ID"
	assert_output shown
}

@test "a source that is reached through an unbindable mount gets a whole stage" {
	host_tmpfs "$WORK/volume"
	host_tmpfs "$WORK/volume/way" unbindable
	host_tmpfs "$WORK/volume/way/source"
	touch "$WORK/volume/way/source/shown"
	add_mounts none "$WORK/volume" 'volume rbind'
	add_mounts none "$WORK/volume/way/source" 'source rbind'
	set_command ls /mnt/source
	assert_stage whole run --bundle "$BUNDLE" "$ID"
	assert_output shown
}

@test "an unbindable mount beside a source is no obstacle, in a user namespace or outside" {
	host_tmpfs "$WORK/folder/other" unbindable
	echo found >"$WORK/folder/file"
	add_mounts none "$WORK/folder/file" 'file bind'
	set_command cat /mnt/file
	run_container
	assert_output found
	use_userns
	run_container
	assert_output found
}

@test "a file does not bring the mounts beside it, which would use up a small memory limit" {
	local i
	host_tmpfs "$WORK/folder" private
	echo found >"$WORK/folder/file"
	mount -m -t tmpfs tmpfs "$WORK/folder/crowd"
	# Each turn doubles the mounts.
	for i in {1..12}; do mount -m --rbind "$WORK/folder/crowd" "$WORK/folder/crowd/$i"; done
	add_mounts none "$WORK/folder/file" 'file bind'
	config '.linux.resources.memory.limit = 1048576'
	set_command cat /mnt/file
	assert_stage small run --bundle "$BUNDLE" "$ID"
	assert_output found
}

@test "both stages give the same mounts for a file on a shared mount, and for one that is a mount" {
	host_tmpfs "$WORK/volume" nosuid,shared
	mkdir "$WORK/volume/sub"
	touch "$WORK/volume/"{plain,sub/covered}
	mount --bind "$WORK/volume/plain" "$WORK/volume/sub/covered"
	add_mounts none "$WORK/volume/plain" 'plain bind' 'slave rbind rslave ro'
	add_mounts none "$WORK/volume/sub/covered" 'covered bind'
	assert_stages_agree
}

sandbox_has_small_stage() {
	assert_stage small sandbox --rw "$DIR" -- touch "$DIR/file"
	test -e "$DIR/file"
}

@test "a sandbox has a small stage" {
	for_both sandbox_has_small_stage
}

@test "a link on the way to a source, or a root that may reach the host, gets a whole stage" {
	mkdir "$WORK/folder"
	echo found >"$WORK/folder/file"
	ln -s folder "$WORK/link"
	set_command true
	config '.linux.rootfsPropagation = "rshared"'
	assert_stage whole run --bundle "$BUNDLE" "$ID"
	config 'del(.linux.rootfsPropagation)'
	add_mounts none "$WORK/link/file" 'file bind'
	set_command cat /mnt/file
	assert_stage whole run --bundle "$BUNDLE" "$ID"
	assert_output found
}

@test "a volume may hold a pinned mount namespace" {
	host_tmpfs "$WORK/volume" private
	touch "$WORK/volume/pinned"
	# The kernel pins only a namespace with a higher id than ours, and each processor has its own range of ids.
	taskset 1 unshare --mount="$WORK/volume/pinned" true || taskset 2 unshare --mount="$WORK/volume/pinned" true
	add_mounts none "$WORK/volume" 'volume rbind'
	set_command ls /mnt/volume
	assert_stage small run --bundle "$BUNDLE" "$ID"
	assert_output pinned
}

@test "nothing of the stage is left below the root" {
	create_container
	# The kernel counts every mount above the namespace's empty bottom, also one that the table leaves out.
	capture python3 -c '
import fcntl, struct, sys
NS_MNT_GET_INFO = 0x8010B70A
print(struct.unpack("IIQ", fcntl.ioctl(open(sys.argv[1]), NS_MNT_GET_INFO, bytes(16)))[1])' "/proc/$PID/ns/mnt"
	assert_output "$(wc -l <"/proc/$PID/mountinfo")"
}

@test "in a user namespace, a mount that covers a part of a volume cannot be taken off" {
	use_private_userns
	host_tmpfs "$WORK/volume"
	host_tmpfs "$WORK/volume/cover"
	add_mounts none "$WORK/volume" 'volume rbind'
	add_capability CAP_SYS_ADMIN
	set_script 'umount -l /mnt/volume/cover 2>/dev/null || echo refused'
	assert_stage small run --bundle "$BUNDLE" "$ID"
	assert_output refused
}
