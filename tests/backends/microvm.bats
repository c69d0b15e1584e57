# What only the microVM has: its boot files, QEMU and virtiofsd. It is emulated, unless $TEST_SANDBOX_FLAGS names microvm.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

[[ ${TEST_SANDBOX_FLAGS:-} == *--backend=microvm* ]] || TEST_SANDBOX_FLAGS=--backend=microvm-emulated
load helpers

KERNELS=/usr/local/lib/cleat/kernel

setup() {
	harness_setup
	require backend microvm
}

cover() { # SOURCE PATH
	mount --bind "$1" "$2"
	defer umount -l "$2"
}

# From here on, the only kernel is a copy in $WORK/kernel. Sets $IMAGE.
copy_kernel() {
	local top=$KERNELS version
	[[ -d $top ]] || top=''
	IMAGE=$(printf '%s\n' "$top"/boot/vmlinuz-* | sort -V | tail -n 1)
	version=${IMAGE##*/vmlinuz-}
	mkdir -p "$WORK"/{empty,kernel/{boot,lib/modules}}
	cp "$IMAGE" "$WORK/kernel/boot"
	IMAGE=$WORK/kernel/boot/vmlinuz-$version MODULES=$WORK/kernel/lib/modules/$version
	cp -r "$(find "$top"{/usr,}/lib/modules/"$version" -prune 2>/dev/null | head -n 1)" "$MODULES"
	cover "$WORK/empty" /boot
	cover "$WORK/empty" /usr/local/lib
	mkdir -p "$KERNELS"
	cover "$WORK/kernel" "$KERNELS"
}

boot_files() {
	find "$STATE" -maxdepth 1 -name '.@microvm-*' -printf '%i %f\n' | sort -k 2
}

assert_unavailable() { # TEXT...
	assert_status 125
	assert_output
	assert_error "$@"
	assert_report '.error.code == "isolation-unavailable"'
}

@test "the boot files are made once, however many start at a time, and no sandbox sees them" {
	local pid pids=() first
	for pid in 1 2; do
		background cleat sandbox -- true
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait_exit "$pid"
		assert_success
	done
	first=$(boot_files)
	assert_match "$first" $'^[0-9]+ \\.@microvm-[^ ]+\\.initramfs\n[0-9]+ \\.@microvm-[^ ]+\\.kernel$'
	box --ro "$WORK" -- ls -A "$STATE"
	assert_success
	assert_output
	assert_equal "$(boot_files)" "$first"
}

@test "a new kernel or agent gets new boot files, and the old ones go once no sandbox uses them" {
	local first second
	copy_kernel
	cp "$CLEAT" "${CLEAT%/*}/cleat-guest" "$WORK"
	CLEAT=$WORK/cleat
	keep
	first=$(boot_files)
	cp "$IMAGE" "$WORK/new" && mv "$WORK/new" "$IMAGE"
	box -- true
	assert_success
	second=$(boot_files | grep -vxF "$first")
	assert_equal "$(boot_files | wc -l) $(wc -l <<<"$second")" '4 2'
	inside -- true
	assert_success
	close_kept

	cp "$WORK/cleat-guest" "$WORK/new" && mv "$WORK/new" "$WORK/cleat-guest"
	box -- true
	assert_success
	assert_equal "$(boot_files | wc -l) $(boot_files | grep -cvxF "$first"$'\n'"$second")" '2 2'
}

@test "a kernel that is damaged, or lacks a driver, is refused, and one in /boot will do" {
	copy_kernel
	mv "$IMAGE" "$WORK/whole"
	echo 'not a kernel' >"$IMAGE"
	judged -- echo ran
	assert_unavailable 'in a format that cleat does not know'
	assert_equal "$(boot_files)" ''

	printf '\177ELF and no more' >"$IMAGE"
	judged -- echo ran
	assert_unavailable 'the microVM did not boot: ' qemu

	mv "$WORK/whole" "$IMAGE"
	sed -i.whole /virtiofs/d "$MODULES"/modules.{order,builtin}
	judged -- echo ran
	assert_unavailable 'has a readable kernel' 'contrib/install-deps microvm'

	mv "$MODULES"/modules.order{.whole,}
	mv "$MODULES"/modules.builtin{.whole,}
	mkdir "$WORK/boot"
	mv "$IMAGE" "$WORK/boot"
	cover "$WORK/boot" /boot
	mkdir "$WORK/upper"
	cp -r "${MODULES%/*}" "$WORK/upper"
	mount -t overlay -o "lowerdir=$WORK/upper:/usr/lib" overlay /usr/lib
	defer umount -l /usr/lib
	box -- uname -r
	assert_output "${MODULES##*/}"
}

@test "a /dev/kvm that is closed to the user, or has no driver, is refused with the remedy" {
	require path /dev/kvm
	TEST_SANDBOX_FLAGS=--backend=microvm
	touch "$WORK/closed"
	cover "$WORK/closed" /dev/kvm
	use_user
	chown 0:0 "$WORK/closed"
	judged -- echo ran
	assert_unavailable 'cannot open /dev/kvm: permission denied' 'join the group'

	socat -u /dev/null "UNIX-RECV:$WORK/socket,unlink-close=0,mode=666" 2>/dev/null || true
	cover "$WORK/socket" /dev/kvm
	judged -- echo ran
	assert_unavailable 'cannot open /dev/kvm' 'turn virtualisation on'
}

@test "QEMU and virtiofsd have no capability and a filter of their own, and nothing that is hidden" {
	check() {
		local pid qemu server hidden=/usr/lib/os-release
		keep --deny "$hidden"
		qemu=$(pgrep '^qemu-system') server=$(pgrep -x virtiofsd)
		for pid in "$qemu" "$server"; do
			assert_equal "$(grep -cE '^(Cap(Prm|Eff|Amb):.0+|NoNewPrivs:.1)$' "/proc/$pid/status")" 4
			(($(awk '/^Seccomp_filters/ { print $2 }' "/proc/$pid/status") > \
				$(awk '/^Seccomp_filters/ { print $2 }' "/proc/$INIT/status")))
			assert_equal "$(<"/proc/$pid/cgroup")" "$(<"/proc/$INIT/cgroup")"
		done
		[[ /proc/$server/root -ef /proc/$qemu/root/view ]]
		refute test "/proc/$server/ns/net" -ef "/proc/$qemu/ns/net"
		refute test "/proc/$server/ns/pid" -ef "/proc/$qemu/ns/pid"
		refute test -s "/proc/$qemu/root$hidden"
		refute test -e "/proc/$qemu/root/usr/local"

		inside -- sh -c 'ls /sys/class/net; ls -d /tools /view /dev/kvm /dev/vport* /proc/1 2>/dev/null
			echo 0 2>/dev/null >/sys/fs/cgroup/cgroup.procs || echo stays'
		assert_output lo stays
		close_kept
	}
	for_both check
}

@test "a user's supplementary groups open the same files as outside" {
	local group=4242
	CALLER=0
	make_shared_dir
	chmod 755 "$DIR"
	echo ours | tee "$DIR/theirs" >"$DIR/ours"
	chgrp "$group" "$DIR/ours"
	chmod 660 "$DIR"/*
	install -d -m 770 -g "$group" "$DIR/folder"
	if [[ $BACKEND == microvm ]]; then
		mknod -m 660 /dev/kvm-of-group c 10 232
		defer rm /dev/kvm-of-group
		chgrp "$group" /dev/kvm-of-group
		cover /dev/kvm-of-group /dev/kvm
	fi
	use_user
	RUN_AS=(setpriv --reuid "$TEST_UID" --regid "$TEST_GID" --groups "$group")
	box --rw "$DIR:/work" -- sh -c 'cat /work/ours /work/theirs; echo more >>/work/ours && touch /work/folder/new'
	assert_success
	assert_output ours
	assert_file "$DIR/ours" $'ours\nmore'
}

@test "shares below /tmp show, are known to be read-only or not, and may hold more files than virtiofsd can open" {
	CALLER=0
	make_shared_dir
	mkdir "$DIR"/{many,locked}
	(cd "$DIR/many" && touch {1..4000})
	echo old >"$DIR/file"
	RUN_AS=(prlimit --nofile=2048)
	keep --rw "$DIR:/tmp/a/b" --ro "$DIR/locked:/tmp/a/b/locked" --ro "$DIR/file:/dev/shm/file"
	inside -- sh -c 'for path in /usr /tmp/a /tmp/a/b /tmp/a/b/locked /dev/shm/file; do ! test -w $path || echo $path; done
		find /tmp/a/b/many -type f -empty | wc -l; cat /dev/shm/file'
	assert_output /tmp/a /tmp/a/b 4000 old
	echo 'and longer' >>"$DIR/file"
	inside -- cat /dev/shm/file
	assert_output old 'and longer'
}

@test "--memory sizes the guest, and the cgroup around it" {
	require controller memory
	local ram limit
	keep --memory 256M
	inside -- awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo
	ram=$output
	((ram > 256 && ram < 256 + 256)) || fail "the guest has $ram MiB"
	limit=memory.limit_in_bytes
	! cgroup_v2 || limit=memory.max
	limit=$(($(find /sys/fs/cgroup -path "*/cleat-sandbox-*/$limit" -exec cat {} + | grep -v max | sort -n | head -n 1) >> 20))
	((limit > ram && limit < 1024)) || fail "the cgroup allows $limit MiB"
}

count_wakes() {
	awk '/^voluntary/ { sum += $2 } END { print sum }' /proc/"$(pgrep '^qemu-system')"/task/*/status
}

# A timer that never stopped would wake QEMU 250 times a second, or more.
is_quiet_for_a_second() {
	local before
	before=$(count_wakes)
	sleep 1
	(($(count_wakes) - before < 150))
}

@test "an idle guest sleeps" {
	keep
	inside -- true
	wait_for is_quiet_for_a_second
}

@test "if virtiofsd or QEMU dies, the command fails with an error and nothing is left" {
	local name
	for name in virtiofsd qemu-system; do
		start_judged -- sh -c 'echo ready; sleep 1000'
		kill -KILL "$(pgrep "^$name")"
		wait_exit "$RUNNING"
		assert_status 125
		assert_report '.error.message | contains("the microVM has stopped")'
	done
	assert_nothing_left
}

@test "install-deps has put no kernel where the host boots from" {
	require path "$KERNELS"
	local image=("$KERNELS"/boot/vmlinuz-*)
	assert_equal "${#image[@]}" 1
	[[ -r ${image[0]} ]]
	assert_equal "$(find "$KERNELS" ! -user 0 -o ! -type l -perm /022)" ''
	capture "$BATS_TEST_DIRNAME/../../contrib/install-deps" --list gvisor microvm
	assert_output_has runsc qemu-system-x86
	refute_output_has linux-image
}
