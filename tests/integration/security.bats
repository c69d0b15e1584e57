# A hostile image or config against each invariant of docs/security.md, with the advisories of other runtimes that
# each test guards against. What stands for the host is always a canary that the test has made.
# shellcheck disable=SC2030,SC2031,SC2034,SC2154 # variables shared with the harness

load helpers
load inspect

TEST_SECONDS=300

describe_host() {
	find "$CANARY" -printf '%p %y %m %U:%G %s %l %C@\n' -type f -exec cat {} + && cat /proc/self/mountinfo
}

# Anyone may write to it, so that a user namespace is no protection.
make_canary() {
	CANARY=$WORK/canary
	mkdir -m 777 "$CANARY" "$CANARY/folder"
	echo canary | tee "$CANARY"/{file,ptmx} >/dev/null
	mknod "$CANARY/node" c 1 3
	chmod 666 "$CANARY"/{file,ptmx,node}
	HOST_BEFORE=$(describe_host)
}

assert_host_intact() {
	[[ $(describe_host) == "$HOST_BEFORE" ]] || fail "the host has changed:" "$(diff <(describe_host) - <<<"$HOST_BEFORE")"
}

# For each way of entering the root: a new bundle, PREPARE, `cleat run` and CHECK. DISTURB starts what is to
# race with cleat, once our own work on the bundle is over.
on_each_way() { # PREPARE CHECK [DISTURB]
	local way
	for way in pivot no-pivot no-mount-namespace user-namespace; do
		echo "-- $1, $way"
		new_container "$1-$way"
		WAY_FLAGS=()
		"$1"
		case $way in
		no-pivot) WAY_FLAGS=(--no-pivot) ;;
		no-mount-namespace) drop_namespace mount ;;
		user-namespace) use_userns ;;
		esac
		"${3:-true}"
		run_container "${WAY_FLAGS[@]}" <<<""
		"$2"
		assert_host_intact
	done
}

assert_ok() {
	assert_success
	assert_output ok
}

no_dev_tmpfs() {
	config 'del(.mounts[] | select(.destination == "/dev"))'
}

# A: no path leaves the root.

links_everywhere() {
	ln -s "$CANARY" "$ROOTFS/absolute"
	ln -s "../../../../../../../../..$CANARY" "$ROOTFS/relative"
	ln -s "$CANARY/dangling" "$ROOTFS/dangling"
	add_mount tmpfs tmpfs /absolute/folder
	add_mount tmpfs tmpfs /relative/new/folder
	add_mount tmpfs tmpfs "/../../../../../../../..$CANARY/dots"
	add_mount bind "$CANARY/file" /dangling bind ro
	add_mount bind "$ROOTFS/absolute" /mnt bind
	config '.process.cwd = "/relative/cwd" | .linux.devices = [{path: "/absolute/fifo", type: "p"}]'
	set_script "cd $CANARY; test -p fifo; test -d cwd; test -p /mnt/fifo; test ! -e /mnt/file; grep -q canary dangling
		for point in folder new/folder dots; do test \$(stat -c %d \$point) != \$(stat -c %d .); done; echo ok"
}

@test "links and dots in mount points, sources, devices and cwd stay in the root (CVE-2019-18837, CVE-2025-24965)" {
	make_canary
	on_each_way links_everywhere assert_ok
}

@test "a source in the image stays there when the host's links lead to it" {
	make_canary
	ln -s "$CANARY" "$ROOTFS/data"
	mkdir -p "$ROOTFS$CANARY"
	echo inside >"$ROOTFS$CANARY/file"
	ln -s "$BUNDLE" "$WORK/alias"
	ln -s alias/rootfs/data "$WORK/deep"
	add_mount bind "$WORK/alias/rootfs/data" /mnt bind
	add_mount bind "$WORK/deep/file" /file bind
	echo beside >"$BUNDLE/beside"
	add_mount bind "$WORK/alias/rootfs/../beside" /beside bind
	set_command cat /mnt/file /file /beside
	run_container
	assert_output inside inside beside
}

@test "a link that leads through a missing folder to a magic link is not followed" {
	ln -s /missing/../proc/self/cwd "$ROOTFS/data"
	add_mount tmpfs tmpfs /data
	run_container
	assert_error /data 'too many levels of symbolic links'
}

swapped_target() {
	mkdir "$ROOTFS/target"
	ln -s "$CANARY" "$ROOTFS/other"
	config --arg file "$CANARY/file" '.mounts += [range(12) | {destination: "/target/folder\(.)/a", type: "tmpfs"},
		{destination: "/target/file\(.)", source: $file, options: ["bind", "ro"]}]'
	set_command grep -Ec '/(folder[0-9]+/a|file[0-9]+) ' /proc/self/mountinfo
	[[ $way != user-namespace ]] || { mkdir -p "$ROOTFS$CANARY" && chmod 777 "$ROOTFS"/{target,"$CANARY"}; }
}

keep_swapping() {
	background "$HELPERS/swap-names" "$ROOTFS/target" "$ROOTFS/other"
	SWAPPER=$!
}

assert_mounted_inside_or_refused() {
	for _ in 1 2 3; do
		if ((status == 0)); then assert_output 24; else assert_error "mounts["; fi
		rm -rf "$ROOTFS$CANARY"/f*
		run_container "${WAY_FLAGS[@]}" <<<""
	done
	kill "$SWAPPER"
	wait_exit "$SWAPPER"
	assert_status 143
}

@test "a mount point that keeps turning into a link is made inside or not at all (CVE-2021-30465, CVE-2024-45310)" {
	make_canary
	on_each_way swapped_target assert_mounted_inside_or_refused keep_swapping
}

linked_dev() {
	rmdir "$ROOTFS/dev"
	ln -s "$CANARY" "$ROOTFS/dev"
	set_script "test -c $CANARY/null; test -L $CANARY/ptmx; test -L $CANARY/fd; echo ok"
}

linked_bare_dev() {
	linked_dev
	no_dev_tmpfs
}

@test "a /dev that is a link is filled inside the root, with or without a tmpfs (CVE-2026-41579, CVE-2026-47766)" {
	make_canary
	on_each_way linked_dev assert_ok
	on_each_way linked_bare_dev assert_ok
}

linked_console() {
	no_dev_tmpfs
	config '.process.terminal = true'
	for name in ptmx fd stdin core; do ln -s "$CANARY/$name" "$ROOTFS/dev/$name"; done
	ln -s "$CANARY/new" "$ROOTFS/dev/console"
	set_command true
}

assert_console_refused() {
	assert_error /dev/console "symbolic link"
}

@test "/dev/console and the standard links are not made through the image's links (CVE-2026-88264)" {
	make_canary
	on_each_way linked_console assert_console_refused
}

# B: the runtime takes nothing by name from the image.

@test "the console is the terminal just made, whatever /dev/pts holds (CVE-2025-52565)" {
	make_canary
	no_dev_tmpfs
	config '.process.terminal = true'
	ln -s "$CANARY/file" "$ROOTFS/dev/ptmx"
	set_script 'test /dev/console -ef /proc/self/fd/0; test -c /dev/console; printf ok'
	run_container </dev/null
	assert_ok

	add_mount bind "$CANARY/file" /dev/pts/ptmx bind
	run_container </dev/null
	assert_error /dev/pts/ptmx

	config 'del(.mounts[] | select(.destination | startswith("/dev/pts")))'
	mknod "$ROOTFS/dev/pts/ptmx" c 5 2
	ln -s /proc/sys/kernel/msgmax "$ROOTFS/dev/pts/0"
	run_container </dev/null
	assert_error "no devpts"
	assert_host_intact
}

# A volume on /dev is left as it is, so this null is still false when the masks are made.
false_null() {
	mkdir -m 777 "$BUNDLE/dev"
	ln -s /proc/sys/kernel/msgmax "$BUNDLE/dev/null"
	config --arg dev "$BUNDLE/dev" '.linux.maskedPaths += ["/etc/group", "/etc/passwd"] |
		(.mounts[] | select(.destination == "/dev")) |= {destination, source: $dev, options: ["bind"]}'
	set_script 'test "$(stat -c %F:%t:%T /etc/group /etc/passwd | uniq)" = "character special file:1:3"; echo ok'
}

@test "masks are the true null device, whatever /dev/null is (CVE-2025-31133, CVE-2025-62161)" {
	make_canary
	on_each_way false_null assert_ok
}

linked_null() {
	no_dev_tmpfs
	add_mount bind "$CANARY/file" /volume bind
	ln -s /volume "$ROOTFS/dev/null"
	config '.process.user = {uid: 7, gid: 7}'
	set_command true
}

assert_null_refused() {
	assert_error "/dev/null exists, and is not device 1:3"
}

@test "a /dev/null that links to a volume is refused, and the volume keeps its owner (CVE-2026-88265)" {
	make_canary
	on_each_way linked_null assert_null_refused
}

@test "the host's device nodes cannot be changed through stdio, or through a file in a device's place" {
	make_canary
	mkdir -p "$ROOTFS$CANARY"
	: >"$ROOTFS$CANARY/node"
	config --arg path "$CANARY/node" '.linux.devices = [{path: $path, type: "c", major: 1, minor: 3}]'
	set_script "echo >$CANARY/node; chmod 600 $CANARY/node || true; echo ok"
	run_container </dev/null
	assert_ok
	assert_host_intact

	script='cat; chmod 600 /proc/self/fd/0; echo ok'
	set_command sh -c "$script"
	run_container <"$CANARY/node"
	assert_ok
	assert_host_intact
	set_command sleep 3600
	start_container
	run_cleat exec "$ID" sh -c "$script" <"$CANARY/node"
	assert_ok
	assert_host_intact
}

# C: /proc and /sys are what they seem.

@test "proc and sysfs go only on real folders, and nothing goes on them (CVE-2019-16884, CVE-2019-19921, CVE-2023-27561, CVE-2023-28642, CVE-2025-54867)" {
	make_canary
	ln -s /proc "$ROOTFS/to-proc"
	ln -s /proc/sys/kernel "$ROOTFS/to-sysctls"
	ln -s /tmp "$ROOTFS/link"
	assert_each_refused <<-EOF
		.mounts += [{destination: "/proc", source: "$CANARY", options: ["bind"]}] => only a proc filesystem
		.mounts += [{destination: "/proc/self/attr", type: "tmpfs"}] => inside /proc
		.mounts += [{destination: "/proc/meminfo/../sys", type: "tmpfs"}] => inside /proc
		.mounts += [{destination: "/to-proc", source: "$CANARY", options: ["bind"]}] => inside /proc
		.mounts += [{destination: "/to-sysctls/msgmax", source: "$CANARY/file", options: ["bind"]}] => inside /proc
		.mounts += [{destination: "/link/proc", type: "proc"}] => symbolic link
	EOF
	for name in proc sys; do
		rmdir "$ROOTFS/$name"
		ln -s /mnt "$ROOTFS/$name"
		run_container
		assert_error "/$name must be a real folder"
		rm "$ROOTFS/$name"
	done
}

@test "a sysctl is written to its own file, whatever is mounted over the host's (CVE-2025-52881)" {
	install -D -m 666 /dev/null "$WORK/decoy/kernel/msgmax"
	config '.linux.sysctl = {"kernel.msgmax": "4321"}'
	set_command cat /proc/sys/kernel/msgmax
	config_apply
	capture unshare --mount sh -ec 'mount --bind "$0" /proc/sys; exec "$@"' "$WORK/decoy" "$CLEAT" --root "$STATE" run "$ID"
	assert_success
	assert_output 4321
	assert_file "$WORK/decoy/kernel/msgmax" ''
}

# The hook stands for another container that shares the root, and picks the worst moment.
renamed_proc() {
	config --arg root "$ROOTFS" '.hooks.createRuntime = [{path: "/bin/mv", args: ["mv", $root + "/proc", $root + "/moved"]}]'
	set_script 'test -c /moved/keys; grep -q "/moved/sys ro" /moved/self/mountinfo; echo ok'
}

source_linked_to_proc() {
	ln -s /proc/sys "$ROOTFS/data"
	add_mount bind "$ROOTFS/data" /mnt rbind
	set_script 'test ! -e /mnt/kernel/msgmax; echo ok'
}

assert_ok_or_refused() {
	if ((status == 0)); then assert_ok; else assert_error "cleat: "; fi
}

@test "masks and read-only paths hold when /proc is renamed, or is reached through a source in the image" {
	make_canary
	on_each_way renamed_proc assert_ok_or_refused
	on_each_way source_linked_to_proc assert_ok_or_refused
}

# D: no handle on the host is in reach.

# PID is the runtime's, waits in the container's pid namespace, and has the same ids and capabilities as its peers.
assert_joiner_is_closed() { # CONTAINER PID
	local entry
	process_field NSpid "$2"
	run_cleat exec "$1" sh -c 'cd /proc/$0 && for link in exe cwd root fd/0; do readlink $link || echo hidden; done' "${REPLY##* }"
	assert_output hidden hidden hidden hidden
	for entry in "/proc/$2/fd/"*; do refute test -d "$entry"; done
}

@test "a joining process is hidden, holds no folder, and does not lead to the binary (CVE-2016-9962, CVE-2019-5736)" {
	require tool strace
	cp "$CLEAT" "$WORK/cleat"
	original=$CLEAT CLEAT=$WORK/cleat
	set_command sleep 3600
	start_container
	first=$ID first_pid=$PID

	new_container joiner
	config --arg path "/proc/$PID/ns/pid" '(.linux.namespaces[] | select(.type == "pid")).path = $path'
	create_container
	assert_joiner_is_closed "$first" "$PID"
	exec {of_create}<"/proc/$PID/exe"
	cleat delete --force "$ID"

	# exec writes its pid file just before it lets the program run.
	background strace -o /dev/null -e trace=/^rename -e inject=/^rename:signal=STOP \
		"$CLEAT" --root "$STATE" exec --pid-file "$WORK/exec.pid" "$first" true
	tracer=$!
	wait_for test -s "$WORK/exec.pid"
	read_file "$WORK/exec.pid" && joiner=$REPLY
	assert_same_namespaces "$joiner" "$first_pid" pid
	assert_joiner_is_closed "$first" "$joiner"
	exec {of_exec}<"/proc/$joiner/exe"
	process_field PPid "$joiner"
	kill -KILL "$REPLY"
	wait_exit "$tracer"
	cleat delete --force "$first"

	# An unprivileged runtime protects its file in another way.
	use_rootless
	create_container
	exec {of_rootless}<"/proc/$PID/exe"
	cleat delete --force "$ID"

	# Nothing runs it any more, so the kernel would allow a write.
	for fd in "$of_create" "$of_exec" "$of_rootless"; do refute eval "echo changed >>/proc/self/fd/$fd"; done 2>/dev/null
	cmp "$CLEAT" "$original"
}

@test "no descriptor serves as the working folder or the program's path (CVE-2024-21626)" {
	set_command sleep 3600
	start_container
	running=$ID
	new_container leaky
	config '.process |= (.cwd = "@CWD@" | .args = ["@PROGRAM@"])'
	config_apply
	read_file config.json && template=$REPLY
	for fd in {3..12}; do
		for pair in "/proc/self/fd/$fd /bin/true" "/ /proc/self/fd/$fd/../../../../../../../..$HELPERS/process-facts"; do
			text=${template/@CWD@/${pair% *}}
			echo "${text/@PROGRAM@/${pair#* }}" >config.json
			run_container --no-pivot 7<"$WORK"
			assert_error "/proc/self/fd/$fd"
			run_cleat exec --cwd "${pair% *}" "$running" "${pair#* }" 7<"$WORK"
			assert_error "/proc/self/fd/$fd"
		done
	done
}

impostor_hooks() {
	mkdir -p "$ROOTFS$WORK"
	printf '#!/bin/sh\necho "impostor ran" >&2; exit 1\n' >"$ROOTFS$WORK/hook"
	chmod +x "$ROOTFS$WORK/hook"
	: >"$WORK/hooks"
	config --arg path "$WORK/hook" '[{$path}] as $hook |
		.hooks = {prestart: $hook, createRuntime: $hook, createContainer: $hook, poststart: $hook, poststop: $hook}'
	set_command echo ok
}

assert_host_hooks_ran() {
	assert_ok
	assert_file "$WORK/hooks" .....
}

@test "a file of the image that is named like a hook never runs (CVE-2026-84042)" {
	make_canary
	printf '#!/bin/sh\nprintf . >>%s\n' "$WORK/hooks" >"$WORK/hook"
	install -m 666 /dev/null "$WORK/hooks"
	chmod 755 "$WORK/hook"
	on_each_way impostor_hooks assert_host_hooks_ran
}

# E: the identity is the one asked for.

assert_identity() { # UID GID EFFECTIVE
	assert_success
	assert_equal "${output//[[:space:]]/ }" "$(printf 'Uid: %s Gid: %s CapInh: %016x CapPrm: %016x CapEff: %016x CapAmb: %016x' \
		"$1 $1 $1 $1" "$2 $2 $2 $2" 0 "$3" "$3" 0)"
}

@test "ids are numbers, and no entry point fills the inheritable or ambient set (CVE-2016-3697, CVE-2016-8867, CVE-2022-29162, CVE-2022-27650, CVE-2025-27612, CVE-2026-30892)" {
	show=(grep -E '^(Uid|Gid|Cap(Inh|Prm|Eff|Amb))' /proc/self/status)
	printf '%s\n' 1000:x:0:0::/:/bin/sh 1:x:0:0::/:/bin/sh >"$ROOTFS/etc/passwd"
	config '.process.user = {uid: 1000, gid: 1000}'
	set_command "${show[@]}"
	run_container
	assert_identity 1000 1000 0
	jq .process config.json >"$WORK/process.json"

	config '.process.user = {uid: 0, gid: 0}'
	set_command sleep 3600
	start_container
	run_cleat exec --process "$WORK/process.json" "$ID"
	assert_identity 1000 1000 0
	run_cleat exec --cap CAP_CHOWN "$ID" "${show[@]}"
	assert_identity 0 0 0x20000421
	run_cleat exec --cap CAP_CHOWN -u 1 "$ID" "${show[@]}"
	assert_identity 1 0 0
	run_cleat exec -u 1:2 "$ID" "${show[@]}"
	assert_identity 1 2 0
	for user in '' -1 4294967295 4294967296 18446744073709551617 1x 1: :1 1:4294967295 1:2:3 root; do
		run_cleat exec --user="$user" "$ID" true
		assert_error user || fail "^^ for --user=$user"
	done
}

# F: a restriction is enforced or refused.

@test "devices start from deny-all, with no list, an empty one or one that only allows (GHSA-g54h-m393-cpwq)" {
	# No driver has this number, so an open that is allowed fails with another error.
	mknod "$ROOTFS/unlisted" c 60 0
	set_command cat /unlisted
	for edit in '.linux.resources.devices = []' 'del(.linux.resources)' \
		'.linux.resources.devices = [{allow: true, type: "c", major: 60, minor: 1, access: "rwm"}]'; do
		config "$edit"
		run_container
		assert_error "Operation not permitted"
	done
	config '.linux.resources.devices[0].minor = 0'
	run_container
	assert_error "No such device"
}

@test "a rootless container cannot write to its user's cgroups through a read-only /sys (CVE-2023-25809)" {
	use_rootless
	delegate_cgroup
	set_script 'for point in $(cut -d " " -f 5 /proc/self/mountinfo | grep ^/sys); do
		[ ! -d $point ] || mkdir $point/new 2>&1 | grep -q "Read-only file system" || echo "$point is writable"; done; echo ok'
	run_container
	assert_ok
	config 'del(.mounts[] | select(.type == "cgroup"))'
	run_container
	assert_ok
}

@test "the caller's groups are never kept by accident, and a remount never changes a host filesystem" {
	set_command id -G
	config_apply
	capture setpriv --groups 4242 --bounding-set -setgid "$CLEAT" --root "$STATE" run "$ID"
	assert_error groups

	host_tmpfs "$WORK/volume" size=8m
	before=$(</proc/self/mountinfo)
	add_mount bind "$WORK/volume" /mnt bind
	add_mount tmpfs tmpfs /mnt remount size=1m
	run_container
	assert_equal "$(</proc/self/mountinfo)" "$before"
	assert_error "mounts["
}

# G: data is never read as control, and the image's files are bounded.

@test "long strings arrive whole, and NUL, slashes and dots are refused where they would steer (CVE-2021-43784)" {
	config '.process.env += ["LONG=" + "x" * 70000] | .annotations.long = "x" * 70000'
	set_script 'echo ${#LONG} $$'
	run_container
	assert_output "70000 1"
	assert_each_refused <<-'EOF'
		.mounts += [{destination: "/mnt", source: "/tmp\u0000/x", options: ["bind"]}] => mounts[ & source
		.linux.namespaces[0].path = "/" + "x" * 70000 => linux.namespaces[0].path
		.mounts += [{destination: ("/x" * 35000), type: "tmpfs"}] => destination
		.linux.sysctl = {"net/../kernel/msgmax": "1"} => linux.sysctl
		.linux.resources.unified = {"../pids.max": "1"} => unified
		.linux.cgroupsPath = "/a\nb" => cgroupsPath
	EOF
	for id in ../escaped a/b .. .; do
		run_cleat create "$id"
		assert_error "invalid container ID"
	done
}

@test "a passwd or an interpreter that is a FIFO, a device or huge neither hangs nor fills memory (CVE-2026-61801)" {
	require controller memory
	passwd=$ROOTFS/etc/passwd
	config '.linux.resources.memory.limit = 134217728'
	set_script 'echo "$HOME"'
	for make in "mkfifo $passwd" "ln -s /dev/zero $passwd" "ln -s /dev/ptmx $passwd" "ln -s /proc/self/fd/0 $passwd" \
		"truncate -s 1T $passwd"; do
		rm "$passwd"
		$make
		run_container <<<root:x:0:0::/from-stdin:
		assert_success
		assert_output /
	done

	mkfifo -m 755 "$ROOTFS/fifo"
	echo '#!/fifo' >"$ROOTFS/script"
	chmod +x "$ROOTFS/script"
	for program in /fifo /script; do
		set_command "$program"
		run_container
		assert_error "cannot execute" /fifo
	done
}
