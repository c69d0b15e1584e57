# cleat sandbox: system calls that are allowed for some arguments only, and where Landlock lets a process write.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

ip_sockets() {
	box -- python3 -c 'import errno
from socket import *
SCTP, UDPLITE, MPTCP = 132, 136, 262
for kind in [(SOCK_STREAM, 0), (SOCK_STREAM, IPPROTO_TCP), (SOCK_DGRAM, 0), (SOCK_STREAM, SCTP), (SOCK_STREAM, MPTCP),
             (SOCK_SEQPACKET, 0), (SOCK_DGRAM, UDPLITE)]:
    try: socket(AF_INET, *kind); print("ok")
    except OSError as error: print(errno.errorcode[error.errno])'
	assert_output ok ok ok EPERM EPERM EPERM EPERM
}

@test "sandbox: IP sockets are for TCP and UDP, not for SCTP or MPTCP" {
	require tool python3
	for_both ip_sockets
}

group_folders() {
	chmod 2775 "$DIR"
	box --rw "$DIR" --cwd "$DIR" -- sh -ec 'umask 022; mkdir -p a/b unpacked; : >a/file
		chmod -R g+w a; cp -a a copy; tar cf - a | tar xpf - -C unpacked
		mkdir closed; chmod 2000 closed; chmod 2700 "$PWD/closed"'
	assert_success
	cd "$DIR" || return
	assert_equal "$(stat -c %a {a,copy,unpacked/a}/{b,file} closed | xargs)" \
		'2775 664 2775 664 2775 664 2700'

	box --rw . -- python3 -c 'import ctypes, errno, os
os.symlink("a/file", "link")
file, folder = os.open("a/file", os.O_RDONLY), os.open("a", os.O_RDONLY)
for path, start in [("a/file", None), ("link", None), ("link/", None), ("file", folder), (file, None),
                    (f"/proc/self/fd/{file}", None), ("/proc/self/cwd/link", None), ("missing", None), (folder, None)]:
    try: os.chmod(path, 0o2755, dir_fd=start); print("ok")
    except OSError as error: print(errno.errorcode[error.errno])'
	assert_output EPERM EPERM EPERM EPERM EPERM EPERM EPERM ENOENT ok
	assert_equal "$(find . ! -type d -perm /6000)" ''
}

@test "sandbox: a folder can be set-group-id, and nothing else can" {
	require tool python3 tar
	for_both group_folders
}

own_names() {
	# Signal 33 is the C library's own, and interrupts init's wait.
	box --timeout 60s -- sh -ec 'mkdir -p /tmp/a/b; cd /tmp/a; exec 7<.
		chmod 2711 /proc/thread-self/cwd; chmod 2750 /dev/fd/7/b; stat -c %a /tmp . b
		kill -33 1; exec chmod 2700 b'
	assert_success
	assert_output 1777 2711 2750
}

@test "sandbox: init changes the folder that the command means, and goes on answering after a signal" {
	for_both own_names
}

@test "the tiny init answers no chmod for a program that could give up rights" {
	config '.annotations["run.cleat.init"] = "true" | .process.capabilities = {bounding: ["CAP_SETUID"], permitted: ["CAP_SETUID"]} |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", listenerPath: "run.cleat.init",
			syscalls: [{names: ["fchmodat"], action: "SCMP_ACT_NOTIFY"}]}'
	run_container
	assert_error listenerPath "would lend its rights"
}

@test "sandbox: the command cannot get a seccomp listener, with which it could approve its own chmod" {
	local number
	case $(uname -m) in
	x86_64) number=317 ;;
	aarch64) number=277 ;;
	*) skip "the number of seccomp is not known for this architecture" ;;
	esac
	# The filter's address is null, so a call that gets through fails with EFAULT.
	box --ro "$HELPERS" -- "$HELPERS/syscall-probe" "$number,1,8,0" "$number,1,0,0"
	[[ ${lines[0]} == *EPERM && ${lines[1]} == *EFAULT ]] || fail "$output"
}

thread_name() {
	box -- sh -c 'printf worker >/proc/self/task/$$/comm; cat /proc/$$/comm'
	assert_output worker
}

@test "sandbox: a thread can be given a name" {
	for_both thread_name
}

@test "Landlock's rules follow what the mounts come to, for exec too" {
	mkdir "$WORK/volume"
	config '.annotations["run.cleat.landlock"] = "if-available" | .process.noNewPrivileges = true'
	add_mount bind "$WORK/volume" /mnt/closed bind,ro
	add_mount bind "$WORK/volume" /mnt/opened bind ro rw
	add_mount tmpfs tmpfs /mnt/closed-later
	add_mount tmpfs tmpfs /mnt/closed-later remount ro
	add_mount tmpfs tmpfs /mnt/opened-later ro
	add_mount tmpfs tmpfs /mnt/opened-later remount rw
	set_command sleep 1000
	run_cleat explain --json
	assert_json '.landlock.writable | map(select(startswith("/mnt"))) == ["/mnt/opened", "/mnt/opened-later"]'
	start_container
	run_cleat exec "$ID" touch /mnt/opened/file /mnt/opened-later/file
	assert_success
}
