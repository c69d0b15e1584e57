# cleat sandbox: the limits that need no cgroup, and devices.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

check_process_limits() {
	box --stack 64M --file-size 1M --open-files 20 -- bash -c '
		ulimit -s; ulimit -f; ulimit -n
		ulimit -s 65537 || ulimit -f 1025 || ulimit -n 21 || echo held
		head -c 2M /dev/zero >/tmp/big; kill -l $?; stat -c %s /tmp/big'
	assert_output 65536 1024 20 held XFSZ 1048576

	box --stack 1M --file-size 0 --open-files 4 -- echo ran
	assert_success
	assert_output ran

	box --memory 1G --tmp-size 1M --print-config -- true
	assert_json '.mounts[] | select(.destination == "/tmp" and .type == "tmpfs") | .options | index("size=1048576")'
	box --tmp-size 1M -- sh -c 'for f in /tmp/f /dev/shm/f; do head -c 2M /dev/zero >$f; stat -c %s $f; done'
	assert_output 1048576 1048576
}

@test "sandbox: the stack, the files and /tmp have limits that the command cannot raise" {
	for_both check_process_limits
}

@test "sandbox: a limit above the caller's hard one is refused, with the most that can be had" {
	use_user
	RUN_AS=(prlimit --stack=16777216 --fsize=16777216 --nofile=500 "${RUN_AS[@]}")
	judged --stack 17M -- true
	assert_error --stack: 'at most 16777216'
	assert_report '.error.path == "stack"'
	box --stack 16M --file-size 17M -- true
	assert_error --file-size: 'at most 16777216'
	box --open-files 501 -- true
	assert_error --open-files: 'at most 500'
	assert_nothing_left
}

@test "sandbox: a limit that makes no sense is refused" {
	local words
	for words in '--stack 4K' '--file-size big' '--open-files 3' '--tmp-size 0' '--cpus 3-1' '--cpus inherit' \
		'--cpus 8191' '--cpus 0,8191'; do
		# shellcheck disable=SC2086 # two words
		box $words -- echo ran
		assert_status 125
		assert_error "${words% *}:"
	done
	assert_nothing_left
}

check_cpus() {
	local as=("${RUN_AS[@]}")
	RUN_AS=(taskset -c "$LAST" "${as[@]}")
	box -- nproc
	assert_output 1
	judged -- grep Cpus_allowed_list /proc/self/status
	assert_output $'Cpus_allowed_list:\t'"$LAST"

	box --cpus "$FIRST" -- taskset -c "$FIRST,$LAST" grep Cpus_allowed_list /proc/self/status
	assert_output $'Cpus_allowed_list:\t'"$FIRST"
	RUN_AS=("${as[@]}")
}

@test "sandbox: the command starts on the caller's processors, and cannot leave those of --cpus" {
	local list
	list=$(awk '/Cpus_allowed_list/ { print $2 }' /proc/self/status)
	FIRST=${list%%[-,]*} LAST=${list##*[-,]}
	((FIRST != LAST)) || skip "needs two processors"
	for_both check_cpus
}

# The nodes have the numbers of /dev/zero, /dev/full and /dev/fuse. No container may open the last by default.
# The disk's number is one for local use, and it is never opened.
check_devices() {
	mkdir -p "$DIR/nodes/inner"
	mknod -m 600 "$DIR/nodes/zero" c 1 5
	mknod -m 600 "$DIR/nodes/inner/full" c 1 7
	mknod -m 600 "$DIR/nodes/hidden" c 1 5
	mknod -m 600 "$DIR/fuse" c 10 229
	mkdir "$DIR/nodes/disks"
	mknod -m 600 "$DIR/nodes/disks/disk" b 240 200
	ln -s nodes/zero "$DIR/link"
	chown -R "$CALLER" "$DIR"

	judged --device "$DIR/nodes" --device "$DIR/link" --deny "$DIR/nodes/hidden" -- sh -ec '
		cd "$0"; find . -type b -o -type c -o -type f | sort; echo >nodes/zero; head -c 3 link | wc -c' "$DIR"
	assert_output ./link ./nodes/inner/full ./nodes/zero 3
	if (: <>"$DIR/fuse") 2>/dev/null; then
		judged --device "$DIR/fuse" -- sh -c ': <>"$0"' "$DIR/fuse"
		assert_success
	fi
	box --device "$DIR/link" -- chmod 666 "$DIR/link"
	assert_equal "$(stat -c %a "$DIR/nodes/zero")" 600

	box --device "$DIR/nodes/zero" --ro "$DIR" -- true
	assert_error --device: 'is shared as a file'
	ln -s /dev/zero "$DIR/planted"
	box --device "$DIR/planted" --rw "$DIR" -- true
	assert_error --device: 'goes through the link'
	box --device "$DIR/nodes/disks" -- true
	assert_error --device: 'only block devices'
	box --device "$DIR/nodes/disks/disk" -- test -b "$DIR/nodes/disks/disk"
	assert_success
	box --device /etc/passwd -- true
	assert_error --device: 'there is no device'
	box --device "$DIR/absent" -- true
	assert_error --device: 'cannot find'
}

@test "sandbox: --device gives the command a node, or a folder of them" {
	for_both check_devices
	chown 0 "$DIR/nodes/zero"
	box --device "$DIR/nodes/zero" -- true
	assert_error --device: 'you may not open'
}

# dd holds one block in memory.
check_max_rss() {
	head -c 64M /dev/zero >"$DIR/input"
	judged --rw "$DIR" -- sh -c 'cat "$0/input" >/tmp/copy' "$DIR"
	assert_report '.maxRssBytes > 0 and .maxRssBytes < 16e6 and .denied == []'
	judged -- sh -c 'dd if=/dev/zero of=/dev/null bs=32M count=1; true'
	assert_report '.maxRssBytes > 32e6 and .maxRssBytes < 48e6'

	# The large process is still there when the command ends, or when cleat ends the command.
	local large='dd if=/dev/zero bs=32M count=1 | { head -c 1 >/dev/null; echo full; sleep 600; }'
	judged -- sh -c "{ $large; } | head -n 1 >/tmp/done & until [ -s /tmp/done ]; do sleep 0.1; done"
	assert_report '.outcome == "exited" and .maxRssBytes > 32e6'
	judged --output-limit 1 -- sh -c "$large"
	assert_report '.outcome == "output-limit" and .maxRssBytes > 32e6'
}

@test "sandbox: maxRssBytes is that of the largest process, with no cache, however the command ends" {
	require no-sanitizer
	for_both check_max_rss
}

assert_denied() {
	assert_report "[.denied[] | select(.kind == \"limit\" and .remedy) | [.target, .count]] == $1"
}

check_denied() {
	judged --file-size 4K --rw "$DIR" -- sh -c 'mkdir "$0/sub"; yes >"$0/sub/a"; ln "$0/sub/a" "$0/b"
		trap "" XFSZ; yes >/var/tmp/c; true' "$DIR"
	assert_denied '[["fileSize", 2]]'
	# File times are coarse, and the next command is to find these files older than itself.
	sleep 0.1
	judged --file-size 4K --rw "$DIR" -- sh -c 'ln -s "$0/b" /tmp/link; ulimit -f 1; exec yes >/tmp/small' "$DIR"
	assert_report '.signal == 25 and .denied == []'
	judged --file-size 0 -- sh -c 'echo >/tmp/a'
	assert_denied '[["fileSize", 1]]'

	judged --tmp-size 1M -- sh -c 'yes >/tmp/a; sleep 2; rm /tmp/a; cd /dev/shm; seq 300 | xargs touch'
	assert_denied '[["tmpSize", 2]]'
}

@test "sandbox: denied lists a file at the limit and a full /tmp, and nothing that is staged" {
	for_both check_denied
}

@test "sandbox: a command that only init can end on time is kept out of init's session" {
	use_user
	box --timeout 1h -- cut -d ' ' -f 6 /proc/1/stat /proc/self/stat
	assert_output 1 2

	# It still leads a group as init's child, and unlike a session's leader it may ask for one.
	box --timeout 1h -- perl -le 'print getppid; print getpgrp == $$; setpgrp or die $!; exit 7'
	assert_output 1 1
	assert_status 7
}

@test "sandbox: with --tty, such a command is the foreground job of that other session" {
	use_user
	box --tty --timeout 1h --open-files 4 -- cut -d ' ' -f 5,6,8 /proc/1/stat /proc/self/stat </dev/null
	assert_output '1 1 -1' '3 2 3'
	box --tty --timeout 1h -- perl -le 'setpgrp or die $!; open TTY, ">/dev/tty"; print TTY "here"; exit 7' </dev/null
	assert_output here
	assert_status 7
	judged --tty --timeout 1h -- sh -c 'kill -USR1 $$' </dev/null
	assert_report '.outcome == "signaled" and .signal == 10'
	judged --tty --timeout 0.5s -- sleep 7001 </dev/null
	assert_report '.outcome == "timeout" and .signal == 9'
}

@test "sandbox: the process that holds the terminal cannot be kept stopped or changed, and misses no stop" {
	use_user
	box --tty --timeout 1h -- sh -c 'kill -STOP $PPID; exit 5' </dev/null
	assert_status 5
	box --tty --timeout 1h -- sh -c 'for i in $(seq 2000); do kill -STOP $$; done; exit 6' </dev/null
	assert_status 6
	box --tty --timeout 1h -- sh -c 'echo 500 2>/dev/null >/proc/$PPID/oom_score_adj || echo refused' </dev/null
	assert_output refused
}

# Node.js waits for SIGCONT after Ctrl-Z, and top answers that key with a SIGSTOP of its own.
@test "sandbox: Ctrl-Z never leaves a command stopped, and Ctrl-C reaches it" {
	require tool python3
	use_user
	local limit
	for limit in '' --timeout=5m; do
		capture python3 -c 'import subprocess, sys
cleat = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
for word, keys in (b"first", b"\x1a"), (b"second", b"\x03"):
    next(line for line in cleat.stdout if word in line)
    cleat.stdin.write(keys)
print(cleat.wait())' "${RUN_AS[@]}" "$CLEAT" --root "$STATE" sandbox --tty ${limit:+"$limit"} -- perl -le '
			$SIG{CONT} = sub { $resumed = 1 }; print "first"; sleep 1 until $resumed;
			kill STOP => $$; print "second"; sleep 1 while 1'
		assert_output 130
	done
}
