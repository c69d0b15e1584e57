# What the tests of the permits share.
#	attempts OPTION... <SCRIPT	runs Python in a sandbox, after the definitions in $PRELUDE
# shellcheck shell=bash disable=SC2154 # variables of the harness

# ends() names how a call of the C library ended, and tried() how a function of Python's did.
PRELUDE='import ctypes, errno, os, signal, socket, struct, sys, time
libc = ctypes.CDLL(None, use_errno=True)
NEWNS, NEWCGROUP, NEWUTS, NEWIPC, NEWUSER, NEWPID, NEWNET = 1 << 17, *(1 << bit for bit in range(25, 31))
TRACEME, CONT, ATTACH, SETOPTIONS, SEIZE, TRACEEXIT, WALL = 0, 7, 16, 0x4200, 0x4206, 0x40, 1 << 30
def ends(result): return errno.errorcode[ctypes.get_errno()] if result < 0 else "ok"
def tried(function, *args):
    try: function(*args); return "ok"
    except OSError as error: return errno.errorcode[error.errno]
def ptrace(*args): return ends(libc.ptrace(*map(ctypes.c_long, args)))
def put(path, text):
    with open(path, "w") as file: file.write(text)
def become_root(flags=0):
    uid, gid = os.getuid(), os.getgid()
    assert ends(libc.unshare(NEWUSER | flags)) == "ok"
    put("/proc/self/setgroups", "deny"); put("/proc/self/uid_map", f"0 {uid} 1"); put("/proc/self/gid_map", f"0 {gid} 1")
'

attempts() {
	box "$@" -- python3 -uc "$PRELUDE$(cat)"
	assert_success
}
