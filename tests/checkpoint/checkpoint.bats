#!/usr/bin/env bats
# Checkpoint and restore with the real CRIU. Each dump is slow under emulation, so the tests are few and dense.
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load helpers

@test "a counter goes on under a new id and cgroup, with its mounts, masks, limits and hooks" {
	# As under systemd, where volumes follow the host's mounts unless they are on the root's mount.
	mount --bind "$ROOTFS" "$ROOTFS"
	defer umount --lazy "$ROOTFS"
	mount --make-rshared /
	mkdir -p "$WORK/volume/inner" "$WORK/moved"/{inner,late}
	mount -t tmpfs inner "$WORK/moved/inner"
	defer umount "$WORK/moved/inner"
	mount --bind "$WORK/moved/inner" "$WORK/volume/inner"
	defer umount "$WORK/volume/inner"
	echo old >"$WORK/volume/name"
	echo new >"$WORK/moved/name"
	echo nested >"$WORK/volume/inner/file"
	echo secret >"$ROOTFS/etc/secret"
	echo single >"$WORK/single"
	ln -s /mnt "$ROOTFS/link"
	add_mount bind "$WORK/volume" /link/volume rbind ro
	add_mount bind "$WORK/single" /etc/single bind
	add_mount tmpfs tmpfs /tmp
	without_namespace cgroup
	config --arg log "$WORK/hooks" '.linux.maskedPaths += ["/etc/secret", "/root"] |
		.linux.namespaces += [{type: "cgroup"}] | .linux.resources.pids.limit = 50 |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["acct"], action: "SCMP_ACT_ERRNO"}]} |
		reduce ("prestart", "createRuntime", "poststart", "poststop") as $kind (.; .hooks[$kind] =
			[{path: "/bin/sh", args: ["sh", "-c", "echo \($kind) $(cat) >>\($log)"]}])'
	start_counter 'sleep 1000 & echo kept >/tmp/file'
	sleeper=$(wait_for pgrep -P "$PID" -fx 'sleep 1000')
	cgroup_dir pids && mkdir "$REPLY/inner" && echo "$sleeper" >"$REPLY/inner/cgroup.procs"
	mounts_of "$PID" && before=$REPLY
	grep -E '^(Cap|NoNewPrivs|Seccomp:)' "/proc/$PID/status" >"$WORK/confinement"

	checkpoint --work-path "$WORK/work"
	wait_gone "$PID"
	run_cleat state "$ID"
	assert_error "container does not exist"
	[[ -s $WORK/work/dump.log && ! -e $IMAGES/dump.log ]]

	ID=$ID-again CGROUP=$CGROUP-again
	config --arg path "$CGROUP" --arg volume "$WORK/moved" '.linux.cgroupsPath = $path |
		.linux.resources.pids.limit = 60 | (.mounts[] | select(.destination == "/link/volume")).source = $volume'
	: >"$WORK/hooks"
	host=$(</proc/self/mountinfo)
	restore
	assert_counts_on
	assert_state running
	assert_equal "$(</proc/self/mountinfo)" "$host"
	mounts_of "$PID" && assert_equal "$REPLY" "$before"
	assert_file "$WORK/confinement" "$(grep -E '^(Cap|NoNewPrivs|Seccomp:)' "/proc/$PID/status")"
	assert_cgroup pids.max 60
	cgroup_dir pids && grep -qx "$PID" "$REPLY/cgroup.procs"
	assert_file "$REPLY/inner/cgroup.procs" "$(pgrep -P "$PID" -fx 'sleep 1000')"
	mount -t tmpfs late "$WORK/moved/late"
	defer umount "$WORK/moved/late"
	file_has "/proc/$PID/mountinfo" " /mnt/volume/late "
	assert_match "$(<"$WORK/hooks")" "^prestart .*\"pid\":$PID,.*"$'\ncreateRuntime .*\npoststart .*"running"'
	run_cleat exec "$ID" sh -c 'cat /tmp/file /mnt/volume/name /mnt/volume/inner/file /etc/single /etc/secret
		find /sys/fs/cgroup/ -maxdepth 2 -name pids.max -exec cat {} +; touch /mnt/volume/x 2>&1'
	assert_output kept new nested single 60 "touch: /mnt/volume/x: Read-only file system"
}

@test "a container with a user namespace is restored, saved again while paused, and restored in the foreground" {
	without_namespace cgroup
	use_userns
	[[ ${TEST_GUEST:-} ]] || config '.mounts |= map(select(.destination | startswith("/sys") | not))'
	config '.linux.devices = [{path: "/dev/mine", type: "c", major: 1, minor: 5, fileMode: 384, uid: 7}]'
	start_counter 'trap "exit 7" TERM'
	checkpoint
	first=$WORK/first OUT=$WORK/second
	mv "$BUNDLE.out" "$first"
	: >"$OUT"
	background sh -c '"$@" 2>&1 | cat' - "$CLEAT" --root "$STATE" restore --detach --image-path "$IMAGES" "$ID" \
		</dev/null >"$OUT"
	reader=$!
	wait_for test -s "$OUT"
	assert_match "$(<"$OUT")" '^[0-9]' # and not an error
	wait_for has_lines 2 "$OUT"

	wait_status running
	run_cleat exec "$ID" stat -c '%a %u %t:%T' /dev/mine
	assert_output '600 7 1:5'
	cleat pause "$ID"
	checkpoint --leave-running
	assert_state paused
	cleat resume "$ID"
	mapfile -t seen <"$OUT"
	wait_for has_lines $((${#seen[@]} + 2)) "$OUT"
	cleat delete --force "$ID"
	wait_exit "$reader"
	assert_counts "$first" "$OUT"

	# It goes on from the checkpoint, not from where it was deleted.
	last=$(tail -n 1 "$OUT")
	background cleat restore --image-path "$IMAGES" --pid-file "$WORK/pid" "$ID" </dev/null >"$WORK/third"
	runtime=$!
	wait_for test -e "$WORK/pid"
	wait_for has_lines 2 "$WORK/third"
	read -r next <"$WORK/third"
	((next > 4 && next <= last))
	file_has "/proc/$(<"$WORK/pid")/status" $'\nPPid:\t'"$runtime"$'\n'
	assert_equal "$(stat -c %u "/proc/$(<"$WORK/pid")")" 100000
	kill -TERM "$runtime"
	wait_exit "$runtime"
	assert_status 7
	assert_nothing_left
}

@test "a remount finds its mount in the root that is built for a restore" {
	mkdir "$WORK/volume"
	add_mount bind "$WORK/volume" /mnt bind
	add_mount bind "$WORK/volume" /mnt bind remount ro noexec
	start_counter
	mounts_of "$PID" && before=$REPLY
	checkpoint
	restore
	assert_counts_on
	mounts_of "$PID"
	assert_equal "$REPLY" "$before"
}

@test "a dump after pre-dumps holds only the changes" {
	criu check --feature mem_dirty_track >/dev/null 2>&1 || skip "needs the kernel's soft-dirty tracking"
	# The ballast is in a process that never forks, as a new child's copy would count as changed.
	set_script "dd if=/dev/urandom bs=3M count=1 iflag=fullblock | { head -c 1 >/dev/null; $COUNTER; }"
	start_container
	wait_for has_lines 2 "$OUT"
	IMAGES=$WORK/one checkpoint --pre-dump
	IMAGES=$WORK/two checkpoint --pre-dump --parent-path ../one
	assert_state running
	checkpoint --parent-path ../two
	(($(cat "$WORK"/one/pages-*.img | wc -c) > 3000000))
	(($(cat "$IMAGES"/pages-*.img | wc -c) < 1500000))

	run_cleat restore --detach --image-path "$WORK/two" "$ID"
	assert_error "$WORK/two holds no checkpoint" "a pre-dump is not enough"
	restore
	assert_counts_on
}

@test "a terminal comes back through the console socket, in a user namespace" {
	use_userns
	[[ ${TEST_GUEST:-} ]] || config '.mounts |= map(select(.destination | startswith("/sys") | not))'
	config '.process.terminal = true'
	set_command sh
	console_listen
	start_container --console-socket "$CONSOLE_SOCKET"
	console_send 'word=remembered; echo set-$?'
	wait_output set-0 "$CONSOLE_OUT"
	checkpoint

	config '.linux.gidMappings[0].hostID += 1'
	run_cleat restore --image-path "$IMAGES" "$ID"
	assert_error "linux.gidMappings: the checkpoint has 0:100000:65536"
	config '.linux.gidMappings[0].hostID -= 1'

	# Only the folders of dumps are opened to the container's root.
	mkdir -m 700 "$WORK/private"
	ln -s "$WORK/private" "$IMAGES/parent"
	run_cleat restore --image-path "$IMAGES" "$ID" </dev/null
	assert_error "CRIU failed"
	assert_equal "$(stat -c %a:%g "$IMAGES" "$WORK/private")" $'710:100000\n700:0'
	rm "$IMAGES/parent"

	console_listen
	restore --console-socket "$CONSOLE_SOCKET"
	# shellcheck disable=SC2016 # for the container's shell
	console_send 'echo "$word on $(tty)" >/dev/tty'
	wait_output "remembered on /dev/pts/0" "$CONSOLE_OUT"
}

@test "a restore in the foreground relays the terminal to the caller's own streams" {
	config '.process.terminal = true'
	# shellcheck disable=SC2016 # for the container's shell
	set_script 'echo waiting; read -r word; echo "got $word"; exit 3'
	console_listen
	start_container --console-socket "$CONSOLE_SOCKET"
	wait_output waiting "$CONSOLE_OUT"
	checkpoint

	run_cleat restore --image-path "$IMAGES" "$ID" <<<typed
	assert_status 3
	assert_match "$output" 'got typed'
}

@test "a TCP connection survives in a new network namespace, or comes back closed" {
	require guest
	config '.linux.sysctl = {"net.ipv4.ip_default_ttl": "77"}'
	set_script "nc -l -p 5000 -e cat & until netstat -ltn | grep -q 5000; do sleep 0.1; done
		($COUNTER) | nc 127.0.0.1 5000 || :; echo closed >&2; exec sleep 1000"
	start_container
	wait_for has_lines 2 "$OUT"

	run_cleat checkpoint --image-path "$IMAGES" "$ID"
	assert_error "CRIU failed" "--tcp-established" "$IMAGES/dump.log"
	assert_state running
	checkpoint --tcp-established
	restore --tcp-established
	assert_counts_on
	run_cleat exec "$ID" cat /proc/sys/net/ipv4/ip_default_ttl
	assert_output 77

	cleat delete --force "$ID"
	restore --tcp-close
	wait_output closed "$ERR"
}

@test "joined namespaces are left out, and those that the config names are joined" {
	require guest
	local holder holders=()
	for holder in old new; do
		background unshare --net --ipc --uts sh -c "hostname $holder; : >$WORK/$holder; exec sleep 1000"
		holders+=($!)
		wait_for test -e "$WORK/$holder"
	done
	join='del(.hostname) | .linux.namespaces |= map(if .type | IN("network", "ipc", "uts") then
		.path = "/proc/\($pid)/ns/\(.type | sub("work"; ""))" else . end)'
	config --arg pid "${holders[0]}" "$join"
	start_counter
	checkpoint
	config --arg pid "${holders[1]}" "$join"
	restore
	assert_counts_on
	for type in net ipc uts; do [[ /proc/$PID/ns/$type -ef /proc/${holders[1]}/ns/$type ]]; done
}

@test "--lsm-profile replaces the saved profile" {
	[[ ${TEST_GUEST:-} == apparmor ]] || skip "loads an AppArmor profile, so it runs only in that guest"
	printf 'profile cleat-%s flags=(attach_disconnected) { file, signal, unix, ptrace, capability, }\n' \
		saved restored >"$WORK/profile"
	config '.process.apparmorProfile = "cleat-saved"'
	apparmor_parser -K "$WORK/profile"
	defer apparmor_parser -R "$WORK/profile"
	start_counter
	checkpoint
	restore --lsm-profile apparmor:cleat-restored
	assert_counts_on
	assert_file "/proc/$PID/attr/apparmor/current" "cleat-restored (enforce)"
}

@test "lazy pages are served until a restore has fetched them" {
	require guest
	start_counter
	background cleat checkpoint --image-path "$IMAGES" --lazy-pages --page-server 127.0.0.1:5001 \
		--status-fd 7 "$ID" 7>"$WORK/ready"
	server=$!
	wait_for test -s "$WORK/ready"
	background criu lazy-pages --page-server --address 127.0.0.1 --port 5001 -D "$IMAGES"
	daemon=$!
	wait_for test -S "$IMAGES/lazy-pages.socket"

	ID=$ID-again
	config '.linux.cgroupsPath += "-again"'
	restore --lazy-pages
	assert_counts_on
	wait_exit "$server"
	assert_success
	wait_exit "$daemon"
}
