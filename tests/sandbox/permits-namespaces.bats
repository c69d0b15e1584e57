# cleat sandbox --permit namespaces: what works, and what the root of a nested namespace still cannot do.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept
load permits

NESTING=(--permit namespaces)

setup() {
	harness_setup
	require tool python3 unshare
}

nesting() {
	box -- unshare -Urpfn true
	assert_failure 1
	box --permit debugging -- unshare -Urpfn true
	assert_failure 1
	box "${NESTING[@]}" --ro "$ROOTFS:/image" -- unshare -Urpfn sh -ec 'echo $$ $(id -u)
		/image/bin/busybox ip link set lo up
		python3 -c "import socket as s; a = (\"127.0.0.1\", 80); server = s.create_server(a); print(s.create_connection(a).getpeername()[1])"
		unshare -Ur --root /image /bin/ls -d /mnt'
	assert_output '1 0' 80 /mnt
}

@test "namespaces: user, pid and network namespaces and chroot work, with this permit alone" {
	for_both nesting
}

other_namespaces() {
	attempts "${NESTING[@]}" <<-'END'
		become_root(NEWNET)
		NEWTIME, EMPTY_MOUNTS = 0x80, 1 << 20
		others = NEWNS, NEWCGROUP, NEWUTS, NEWIPC
		print(*{ends(libc.unshare(flag)) for flag in (*others, NEWTIME, EMPTY_MOUNTS)})
		stack = ctypes.create_string_buffer(1 << 16)
		print(*{ends(libc.clone(libc._exit, ctypes.byref(stack, 1 << 15), NEWUSER | flag, None)) for flag in others})
		FSOPEN, OPEN_TREE = 430, 428
		print(ends(libc.mount(b"x", b"/tmp", b"tmpfs", 0, None)), ends(libc.umount2(b"/tmp", 2)),
		      ends(libc.syscall(FSOPEN, b"tmpfs", 0)), ends(libc.syscall(OPEN_TREE, -100, b"/", 1)),
		      ends(libc.setns(os.open("/proc/self/ns/net", os.O_RDONLY), 0)), tried(os.setgroups, []))
	END
	assert_output EPERM EPERM 'EPERM EPERM EPERM EPERM EPERM EPERM'
}

@test "namespaces: there are no mounts, and no other kinds" {
	for_both other_namespaces
}

bounds() {
	attempts "${NESTING[@]}" <<-'END'
		def count(flag):
		    stack, made = ctypes.create_string_buffer(1 << 16), 0
		    # A child that has ended keeps its user and pid namespaces until it is reaped.
		    while made < 2000 and libc.clone(libc._exit, ctypes.byref(stack, 1 << 15), flag, None) > 0: made += 1
		    return made, errno.errorcode[ctypes.get_errno()]
		become_root()
		print(*{tried(put, f"/proc/sys/user/max_{kind}_namespaces", "9999") for kind in ("user", "pid", "net")})
		print(*count(NEWUSER), *count(NEWPID))
		held = []
		while len(held) < 200 and libc.unshare(NEWNET) == 0: held.append(os.open("/proc/self/ns/net", os.O_RDONLY))
		print(len(held), errno.errorcode[ctypes.get_errno()])
	END
	# The command has taken one user namespace, and the sandbox's own pid and network namespaces may count.
	assert_match "${lines[*]}" '^EROFS 127 ENOSPC 102[34] ENOSPC 12[78] ENOSPC$'
}

@test "namespaces: their number has bounds that the command cannot raise" {
	for_both bounds
}

file_capabilities() {
	attempts "${NESTING[@]}" --rw "$DIR" --cwd "$DIR" <<-'END'
		become_root()
		put("file", "")
		file, name, results = os.open("file", os.O_RDWR), b"security.capability", set()
		for revision in range(1, 8):
		    for size in range(4, 65):
		        value = struct.pack("<II", revision << 24 | 1, 1 << 7).ljust(size, b"\0")[:size]
		        for call, target in (libc.setxattr, b"file"), (libc.lsetxattr, b"file"), (libc.fsetxattr, file):
		            results.add(ends(call(target, name, value, size, 0)))
		print(*sorted(results))
		value = ctypes.create_string_buffer(struct.pack("<II", 2 << 24 | 1, 1 << 7), 20)
		SETXATTRAT, arguments = 463, struct.pack("QII", ctypes.addressof(value), 20, 0)
		print(ends(libc.syscall(SETXATTRAT, -100, b"file", 0, name, arguments, ctypes.c_long(16))),
		      ends(libc.setxattr(b"file", name, value, ctypes.c_long(1 << 32 | 20), 0)),
		      *(tried(os.setxattr, "file", space + ".x", b"1") for space in ("trusted", "security")))
		print(*(size for size in range(300) if tried(os.setxattr, "file", "user.x", bytes(size)) != "ok"))
	END
	assert_output 'EINVAL EPERM' 'ENOSYS EPERM EPERM EPERM' '20 24'
	assert_equal "$(python3 -c 'import os, sys; print(*(n for n in os.listxattr(sys.argv[1]) if "selinux" not in n))' "$DIR/file")" user.x
}

@test "namespaces: no file gets a capability, and other attributes can still be set" {
	for_both file_capabilities
}

files() {
	mkdir "$DIR"/{rw,ro,rw/denied}
	echo canary | tee "$DIR"/{secret,ro/file,rw/denied/key,rw/theirs} >/dev/null
	chown -R "$CALLER:$CALLER" "$DIR"
	chown 4321 "$DIR/rw/theirs"
	chmod 600 "$DIR/rw/theirs"
	attempts "${NESTING[@]}" --rw "$DIR/rw" --ro "$DIR/ro" --deny "$DIR/rw/denied" --cwd "$DIR/rw" <<-'END'
		become_root()
		put("file", "")
		print(tried(os.chmod, "file", 0o4755), tried(os.chmod, "file", 0o2755), tried(os.open, "new", os.O_CREAT, 0o4755),
		      tried(os.mknod, "disk", 0o60600, os.makedev(8, 0)), tried(os.chown, "file", 1, 1))
		print(tried(open, "theirs"), tried(os.chown, "theirs", 0, 0), tried(put, "../ro/file", ""), os.listdir("denied"),
		      tried(put, "denied/new", ""), tried(os.rename, "denied", "moved"))
		# The usual way out of a chroot ends at the sandbox's root.
		root, here = os.stat("/"), os.getcwd()
		os.chroot("/tmp")
		os.chdir("../" * 64)
		os.chroot(".")
		print(os.path.samestat(root, os.stat("/")), os.path.exists(here + "/../secret"))
	END
	assert_output 'EPERM EPERM EPERM EPERM EINVAL' 'EACCES EPERM EROFS [] EROFS EBUSY' 'True False'
	assert_equal "$(find "$DIR" -perm /6000)" ''
}

@test "namespaces: a nested root makes no set-id file or device, and reaches no further file" {
	for_both files
}

folder_in_chroot() {
	attempts "${NESTING[@]}" <<-'END'
		os.makedirs("/tmp/root/tmp/folder"); os.mkdir("/tmp/folder"); put("/tmp/root/file", "")
		outer = os.open("/tmp/folder", os.O_RDONLY)
		become_root(NEWPID)
		if os.fork(): sys.exit(os.wait()[1] and 1)
		os.chroot("/tmp/root")
		print(tried(os.chmod, "/tmp/folder", 0o2700), tried(os.chmod, "/file", 0o2700))
		print(*(oct(os.stat(folder).st_mode & 0o7777) for folder in ("/tmp/folder", outer)))
	END
	assert_output 'ok EPERM' '0o2700 0o755'
}

@test "namespaces: in a chroot, init makes that root's folder set-group-id" {
	for_both folder_in_chroot
}

@test "namespaces: a closed folder of the user's, which a nested root can enter, hides no other name of a denied file" {
	CALLER=$TEST_UID
	make_shared_dir
	use_user
	mkdir -p "$DIR"/{keys,share/closed/again}
	echo canary >"$DIR/keys/key"
	chown -R "$TEST_UID:$TEST_GID" "$DIR"
	mount --bind "$DIR/keys" "$DIR/share/closed/again"
	defer umount "$DIR/share/closed/again"
	chmod 0 "$DIR/share/closed"
	box "${NESTING[@]}" --ro "$DIR/share" --deny "$DIR/keys" -- unshare -Ur ls -a "$DIR/share/closed/again"
	assert_output . ..

	ln "$DIR/keys/key" "$DIR/share/closed/link"
	box --ro "$DIR/share" --deny "$DIR/keys" -- cat "$DIR/share/closed/link"
	assert_failure 1
	box "${NESTING[@]}" --ro "$DIR/share" --deny "$DIR/keys" -- unshare -Ur cat "$DIR/share/closed/link"
	assert_error "cannot search $DIR/share/closed for hard links"
}

network_code() {
	attempts "${NESTING[@]}" <<-'END'
		from socket import *
		become_root(NEWNET)
		NETFILTER, XFRM, GENERIC = 12, 6, 16
		print(*{tried(socket, *kind) for kind in [(AF_PACKET, SOCK_RAW), (AF_INET, SOCK_RAW, IPPROTO_RAW), (AF_KEY, SOCK_RAW, 2),
		        *((AF_NETLINK, SOCK_RAW, protocol) for protocol in (NETFILTER, XFRM, GENERIC))]})
		# The descriptor is closed, so a call that gets through the filter fails with EBADF.
		for call in libc.setsockopt, libc.getsockopt:
		    for level, options in (SOL_IP, 64), (IPPROTO_IPV6, 128), (SOL_SOCKET, 2000), (SOL_TCP, 2000), (SOL_UDP, 2000):
		        print(*(n for n in range(options) if ends(call(99, level, n, None, None)) != "EBADF"), end=";")
		    print(*(n for n in range(64, 2000) if ends(call(99, SOL_IP, n, None, None)) != "EPERM"))
	END
	assert_output EPERM '16 17;34 35 64 65 68 69;;;;' '16 17;34 35 64 65 68 69;;;;80'

	attempts "${NESTING[@]}" --network host <<-'END'
		import fcntl
		become_root()
		SET_FLAGS = 0x8914
		print(tried(fcntl.ioctl, socket.socket(), SET_FLAGS, struct.pack("16sH22x", b"lo", 1)))
	END
	assert_output EPERM
}

@test "namespaces: a nested root has no raw sockets, firewall or IPsec, and no say in the network outside" {
	for_both network_code
}

# The parent is init, or in a kept sandbox a shepherd.
against_holders() {
	attempts "$@" <<-'END'
		import subprocess
		def slow_down(pid):
		    return {tried(os.setpriority, os.PRIO_PROCESS, pid, 19), tried(os.sched_setaffinity, pid, os.sched_getaffinity(0)),
		            tried(os.sched_setscheduler, pid, os.SCHED_BATCH, os.sched_param(0)), tried(os.sched_setparam, pid, os.sched_param(0)),
		            "EPERM" if subprocess.run(["ionice", "-c3", f"-p{pid}"], capture_output=True).returncode else "ok"}
		holders = {1, os.getppid()}
		print(*slow_down(subprocess.Popen(["cat"], stdin=subprocess.PIPE).pid), *slow_down(1))
		become_root()
		print(*set().union(*map(slow_down, holders)), tried(os.setpriority, os.PRIO_USER, 0, 19),
		      tried(os.setpriority, os.PRIO_PGRP, 1, 19), *{os.getpriority(os.PRIO_PROCESS, pid) < 19 for pid in holders})
		print(tried(os.nice, 1), tried(os.sched_setaffinity, 0, os.sched_getaffinity(0)))
		print(any(tried(os.open, f"/proc/{pid}/{name}", flags) == "ok" for pid in holders for name, flags in
		          [("mem", os.O_RDONLY), ("environ", os.O_RDONLY), ("root", os.O_PATH), ("ns/user", os.O_RDONLY),
		           ("oom_score_adj", os.O_WRONLY), ("autogroup", os.O_WRONLY)]))
	END
	assert_output 'ok EPERM' 'EPERM EPERM EPERM True' 'ok ok' False
}

holders() {
	against_holders "${NESTING[@]}"
	keep "${NESTING[@]}"
	against_holders --in dev
	close_kept
}

@test "namespaces: a nested root can neither slow down nor read init or a shepherd" {
	require tool ionice
	for_both holders
}

limits() {
	local nested=(unshare -Urpfn sh -c 'trap "" TERM; setsid -f unshare -pf sleep 1002; sleep 1002')
	judged "${NESTING[@]}" --timeout 1s -- "${nested[@]}"
	assert_status 124
	no_process_runs 'sleep 1002'
	judged "${NESTING[@]}" --memory 32M --timeout 60s -- unshare -Urpf python3 -c '"a" * 10**8'
	assert_report '.outcome == "memory-limit"'
	judged "${NESTING[@]}" --cpu-time 0.2s --timeout 60s -- unshare -Urpf sh -c 'while :; do :; done'
	assert_report '.outcome == "cpu-limit"'
	judged "${NESTING[@]}" --pids 8 -- unshare -Urpf sh -c 'for n in $(seq 20); do sleep 1002 & done'
	assert_report '.denied[0].target == "pids"'
	box "${NESTING[@]}" --open-files 20 -- unshare -Ur sh -c 'ulimit -n 21 || ulimit -n'
	assert_output 20

	keep "${NESTING[@]}"
	inside -- setsid -f unshare -Urpf sleep 1001
	judged_inside --timeout 1s -- "${nested[@]}"
	assert_status 124
	no_process_runs 'sleep 1002'
	runs 'sleep 1001'
	close_kept
}

@test "namespaces: limits hold for nested processes, and end one whole tree of a kept sandbox" {
	require controller memory pids
	for_both limits delegated
}

stop_nested_init() {
	attempts "${NESTING[@]}" --timeout 60s "$@" <<-'END'
		become_root(NEWPID)
		ours, theirs = socket.socketpair()
		init = os.fork()
		if not init:
		    os.kill(1, signal.SIGSTOP); theirs.send(b"."); time.sleep(1000)
		ours.recv(1)
		os.kill(init, signal.SIGSTOP)
		print(os.WIFSTOPPED(os.waitpid(init, os.WUNTRACED)[1]))
	END
	assert_output True
}

nested_inits() {
	stop_nested_init
	stop_nested_init --why
}

@test "namespaces: a nested init can be stopped only from outside its namespace, with --why too" {
	for_both nested_inits
}

# With no cgroup only the shepherd can kill the crowd, and its calls wait for the same tracer as theirs.
crowd() {
	keep "${NESTING[@]}" --why
	inside --timeout 2s -- unshare -Urpf python3 -uc 'import os, time
start = time.monotonic()
for _ in range(5): os.fork()
while time.monotonic() < start + 20: os.access("/usr/lib/a/b", os.F_OK)
print("outlived the limit")'
	assert_status 124
	assert_equal "$output" ''
	close_kept
}

@test "namespaces: under --why, a crowd of busy processes does not keep a kept sandbox from ending it" {
	for_both crowd
}

@test "namespaces: a printed config has the same bounds and guards under cleat run" {
	box "${NESTING[@]}" --print-config -- sh -c 'cat /proc/sys/user/max_net_namespaces; unshare -Urn true && echo nested
		unshare -Ur renice 5 1 || echo refused'
	echo "$output" >config.json
	capture "$CLEAT" --root "$STATE" run printed
	assert_output 128 nested refused
}

@test "namespaces: --why does not suggest a permit that has been given, and a wrong name is refused" {
	judged "${NESTING[@]}" --why -- unshare -Ur renice 5 1
	assert_report '.denied | any(.target == "setpriority") and all(.remedy | test("--permit") | not)'
	box --permit mounts -- true
	assert_error --permit mounts debugging namespaces
}
