# A step of create fails. The result is one error and nothing left, or a container confined exactly as asked.
# shellcheck disable=SC2030,SC2031,SC2034,SC2154 # variables shared with the harness

load ../integration/helpers
load stress

# The program prints how it is confined, without the numbers that differ from run to run. How a user namespace got
# its default devices is left out too: when in doubt, cleat binds the host's read-only or makes a node of its own.
use_fingerprint() {
	use_busy_config
	mkdir -m 777 "$WORK/volume"
	add_mount bind "$WORK/volume" /mnt rbind rro nosuid
	add_mount tmpfs tmpfs /etc tmpcopyup ro size=1m
	config --arg host "$(readlink /proc/self/ns/*)" '
		.process += {user: {uid: 7, gid: 8, additionalGids: [9], umask: 63}, oomScoreAdj: 123, cwd: "/tmp"} |
		.process.env += ["HOST=" + $host, "HOME=/"] | .linux.sysctl = {"kernel.msgmax": "4321"} |
		.linux.namespaces += [{type: "cgroup"}] | .process.capabilities |= (.inheritable = ["CAP_KILL"] | .ambient = .inheritable)'
	set_command sh -c '
		grep -E "^(Umask|[UG]id|Groups|NS(pid|sid)|Sig(Blk|Ign)|Cap|NoNewPrivs|Seccomp|Cpus_allowed)" /proc/self/status
		sed -E "s/^([^ ]+ ){3}//; s/:[0-9]+ / /g; s@.* (/dev/(null|zero|full|u?random|tty)) .*@\1@" /proc/1/mountinfo
		cd -P . && echo /proc/1/fd/* "$PWD" $(process-facts descriptors)
		for name in /proc/1/ns/*; do echo "$name"; readlink "$name"; done | grep -B1 -Fx "$HOST"
		cd /proc/1 && cat limits cgroup uid_map gid_map oom_score_adj /proc/sys/kernel/hostname /proc/sys/kernel/msgmax
		cd /sys/fs/cgroup && cat memory.max pids.max memory/memory.limit_in_bytes pids/pids.max devices/devices.list
		cat /etc/passwd /unlisted
		echo finished'
	add_helper process-facts
	mknod -m 666 "$ROOTFS/unlisted" c 60 0
	config '.process.args[2] |= "exec 2>&1" + .'
}

assert_refused_or_confined() {
	local printed=$WORK/.capture$CAPTURES.out REPLY
	if ((status != 0)); then
		assert_failure 1 && assert_error "cleat: " && assert_nothing_left
		return
	fi
	run_cleat start "$ID"
	if ((status != 0)); then
		# The child has two steps left once it has said that it is ready, and create cannot know of them.
		assert_error "cleat: " && assert_file "$printed" '' && assert_deletable || return
		((++LATE_FAILURES <= 2)) || fail "create succeeded, and start failed"
		return
	fi
	wait_output finished "$printed" && read_file "$printed" || return
	: "${FINGERPRINT:=$REPLY}" # the first run is undisturbed
	[[ $REPLY == "$FINGERPRINT" ]] || fail "confined differently:" "$(diff - "$printed" <<<"$FINGERPRINT")" || return
	assert_deletable
}

fail_each_call() { # ERRNO
	[[ $HOSTTYPE == x86_64 ]] || skip "syscall-fault fails calls only on x86-64"
	at_each_step "$1" '*' true assert_refused_or_confined create "$ID" || return
	assert_match "$FINGERPRINT" $'Uid:\t7\t.*CapAmb:\t0+20\n.*Seccomp:\t2\n.* /mnt ro,nosuid.*open: 0 1 2\n.*4321.*67108864\n99\n.*/unlisted.: Operation not permitted'
}

@test "each system call of create fails in turn" {
	use_fingerprint
	fail_each_call EIO
}

@test "each system call of create is refused in turn, with a user namespace and without no-new-privileges" {
	use_fingerprint
	use_userns
	config '.process.noNewPrivileges = false'
	fail_each_call EPERM
}

@test "create's children are killed at each step" {
	use_fingerprint
	use_userns
	at_each_step crash '[1-9]' true assert_refused_or_confined create "$ID"
}

# The limit grows until create succeeds.
fill_state() { # OPTION FIRST STEP
	local limit refused=0
	for ((limit = $2; ; limit += $3)); do
		mount -o "remount,$1=$limit" "$STATE" || return
		run_cleat create "$ID" </dev/null
		((status != 0)) || break
		assert_error "no space left on device" && assert_nothing_left || fail "^^ with $1=$limit" || return
		((++refused < 100)) || return
	done
	((refused > 1)) || fail "the filesystem was never full" || return
	# With no room at all, it still starts and goes.
	refute cp /dev/zero "$STATE/.@seccomp-filler" 2>/dev/null
	cleat start "$ID" && assert_deletable || return
	rm -f "$STATE"/.@seccomp-*
	mount -o remount,size=1m,nr_inodes=1k "$STATE"
}

@test "a full state filesystem is one clear error, however far create gets" {
	use_busy_config
	mount -m -t tmpfs -o size=1m,nr_inodes=1k,mode=700 tmpfs "$STATE"
	defer umount "$STATE"
	read_file /proc/self/mountinfo && MOUNTS_BEFORE=$REPLY
	fill_state nr_inodes 1 1
	fill_state size 4096 4096
}
