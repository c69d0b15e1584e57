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
