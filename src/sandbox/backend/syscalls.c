#include "sandbox/backend/syscalls.h"

#include <fcntl.h>
#include <linux/net.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "config/seccomp/plan.h"
#include "libocispec/list.h"
#include "sandbox/options.h"
#include "sys/text/names.h"
#include "sys/text/strings.h"

/* A name that the machine's architecture does not have is skipped when the filter is compiled. */
static const char *const allowed[] = {
	/* descriptors */
	"read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek _llseek close close_range "
	"dup dup2 dup3 flock pipe pipe2 tee copy_file_range fsync "
	"fdatasync sync_file_range sync_file_range2 arm_sync_file_range fadvise64 fadvise64_64 arm_fadvise64_64 "
	"readahead fallocate ftruncate ftruncate64 memfd_create io_setup io_destroy io_submit io_cancel "
	"io_getevents",
	/* files */
	"access faccessat faccessat2 stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx statfs "
	"statfs64 fstatfs fstatfs64 getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat "
	"rename renameat renameat2 link linkat symlink symlinkat readlink readlinkat truncate truncate64 chown "
	"chown32 lchown lchown32 fchown fchown32 fchownat umask utime utimes futimesat utimensat utimensat_time64 "
	"getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr removexattr "
	"lremovexattr fremovexattr inotify_init inotify_init1 inotify_add_watch inotify_rm_watch",
	/* memory */
	"brk mmap mmap2 munmap mremap mprotect madvise msync mincore mlock mlock2 munlock mlockall munlockall "
	"membarrier pkey_alloc pkey_free pkey_mprotect get_mempolicy map_shadow_stack mseal cacheflush "
	"riscv_flush_icache",
	/* processes */
	"fork vfork execve execveat exit exit_group wait4 waitid waitpid getpid getppid gettid getpgid getpgrp "
	"setpgid getsid setsid set_tid_address set_robust_list rseq arch_prctl set_thread_area get_thread_area "
	"set_tls prctl getrlimit ugetrlimit setrlimit prlimit64 getrusage times getpriority setpriority "
	"ioprio_get ioprio_set sched_yield sched_getaffinity sched_getparam sched_setparam "
	"sched_getscheduler sched_setscheduler sched_getattr sched_setattr sched_get_priority_max "
	"sched_get_priority_min sched_rr_get_interval pidfd_open",
	/* identity, which can only stay as it is or shrink */
	"getuid getuid32 geteuid geteuid32 getgid getgid32 getegid getegid32 getresuid getresuid32 getresgid "
	"getresgid32 getgroups getgroups32 setuid setuid32 setgid setgid32 setreuid setreuid32 setregid "
	"setregid32 setresuid setresuid32 setresgid setresgid32 capget capset landlock_create_ruleset "
	"landlock_add_rule landlock_restrict_self",
	/* signals */
	"kill tkill tgkill pidfd_send_signal rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending "
	"rt_sigsuspend rt_sigtimedwait rt_sigtimedwait_time64 rt_sigqueueinfo rt_tgsigqueueinfo sigreturn "
	"sigaltstack signalfd signalfd4 pause restart_syscall",
	/* waiting and time */
	"futex futex_time64 futex_waitv poll ppoll ppoll_time64 select _newselect pselect6 pselect6_time64 "
	"epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 nanosleep "
	"clock_nanosleep clock_nanosleep_time64 clock_gettime clock_gettime64 clock_getres clock_getres_time64 "
	"gettimeofday time alarm getitimer setitimer timer_create timer_delete timer_getoverrun timer_gettime "
	"timer_gettime64 timer_settime timer_settime64 timerfd_create timerfd_gettime timerfd_gettime64 "
	"timerfd_settime timerfd_settime64",
	/* sockets that exist */
	"bind listen accept accept4 connect shutdown getsockname getpeername getsockopt setsockopt send sendto "
	"sendmsg sendmmsg recv recvfrom recvmsg recvmmsg recvmmsg_time64",
	/* System V, in the sandbox's own namespace */
	"shmget shmat shmdt shmctl semget semop semtimedop semtimedop_time64 semctl msgget msgsnd msgrcv msgctl",
	/* facts */
	"uname sysinfo getcpu getrandom riscv_hwprobe",
};

/*
 * These calls fail with ENOSYS, so that libraries fall back to older calls whose arguments the filter checks.
 * All but fchmodat2 keep their arguments in memory, which a filter cannot read.
 */
static const char absent[] = "clone3 openat2 fchmodat2 io_uring_setup";

/*
 * These calls can wait while they hold a pipe's lock. That would block the keeper when it relays the pipe,
 * and it would then no longer enforce the time limits. They fail with EINVAL, so programs use read and write.
 */
static const char unsuitable[] = "splice sendfile sendfile64";

enum {
	SET_ID = S_ISUID | S_ISGID,
	NESTED_NAMESPACES = CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET,
	OTHER_NAMESPACES = CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP,
};

#ifdef __s390__
enum { CLONE_FLAGS_ARGUMENT = 1 };
#else
enum { CLONE_FLAGS_ARGUMENT = 0 };
#endif

struct profile {
	struct oci_arena *arena;
	struct oci_seccomp seccomp;
};

/* Returns the new rule, which stays at that address only until the next one is added. */
static struct oci_syscall *allow(struct profile *profile, const char *names)
{
	list_add(profile->arena, &profile->seccomp.syscalls,
		 { .names = strings_split(profile->arena, names, " "), .action = "SCMP_ACT_ALLOW" });
	return list_last(&profile->seccomp.syscalls);
}

static void refuse(struct profile *profile, const char *names, uint32_t number)
{
	struct oci_syscall *rule = allow(profile, names);
	rule->action = "SCMP_ACT_ERRNO";
	rule->errno_ret = (struct oci_u32){ true, number };
}

/* The kernel ignores the upper half of these arguments, so a mask must too. */
static struct oci_syscall_arg bits(uint32_t index, uint32_t mask, uint32_t value)
{
	return (struct oci_syscall_arg){ index, mask, value, "SCMP_CMP_MASKED_EQ" };
}

static struct oci_syscall *allow_if(struct profile *profile, const char *names, struct oci_syscall_arg test)
{
	struct oci_syscall *rule = allow(profile, names);
	list_add(profile->arena, &rule->args, test);
	return rule;
}

/* What is written under --rw belongs to the caller, who may be root: no such file may be set-id. */
static void allow_plain_modes(struct profile *profile)
{
	const uint32_t creates = O_CREAT | (O_TMPFILE & ~O_DIRECTORY);
	allow_if(profile, "chmod fchmod creat mknod", bits(1, SET_ID, 0));
	allow_if(profile, "fchmodat mknodat open", bits(2, SET_ID, 0));
	allow_if(profile, "openat", bits(3, SET_ID, 0));
	allow_if(profile, "open", bits(1, creates, 0));
	allow_if(profile, "openat", bits(2, creates, 0));
}

/* A folder may be set-group-id. A filter cannot see what a path is, so the tiny init decides. */
static void allow_group_folders(struct profile *profile)
{
	profile->seccomp.listener_path = SECCOMP_LISTENER_INIT;
	allow_if(profile, "chmod fchmod", bits(1, SET_ID, S_ISGID))->action = "SCMP_ACT_NOTIFY";
	allow_if(profile, "fchmodat", bits(2, SET_ID, S_ISGID))->action = "SCMP_ACT_NOTIFY";
	/* The newest filter's listener gets the call, so with one of its own the command could answer itself.
	 */
	allow_if(profile, "seccomp", bits(1, SECCOMP_FILTER_FLAG_NEW_LISTENER, 0));
}

/* Some architectures also make sockets through socketcall, where a filter cannot see their kind. */
static void refuse_unchecked_sockets(struct profile *profile)
{
	static const uint32_t calls[] = { SYS_SOCKET, SYS_SOCKETPAIR };
	for (size_t i = 0; i < COUNT(calls); i++) {
		refuse(profile, "socketcall", ENOSYS);
		list_add(profile->arena, &list_last(&profile->seccomp.syscalls)->args,
			 { 0, calls[i], 0, "SCMP_CMP_EQ" });
	}
}

static void allow_ip_socket(struct profile *profile, uint32_t family, uint32_t type, uint32_t protocol)
{
	struct oci_syscall *rule = allow_if(profile, "socket", bits(0, UINT32_MAX, family));
	list_add(profile->arena, &rule->args, bits(1, ~(uint32_t)(SOCK_CLOEXEC | SOCK_NONBLOCK), type));
	list_add(profile->arena, &rule->args, bits(2, UINT32_MAX, protocol));
}

/* The protocol 0 means TCP for a stream and UDP for datagrams. For other types it would mean SCTP or DCCP. */
static void allow_ip_sockets(struct profile *profile, uint32_t family, uint32_t icmp)
{
	allow_ip_socket(profile, family, SOCK_STREAM, 0);
	allow_ip_socket(profile, family, SOCK_STREAM, IPPROTO_TCP);
	allow_ip_socket(profile, family, SOCK_DGRAM, 0);
	allow_ip_socket(profile, family, SOCK_DGRAM, IPPROTO_UDP);
	allow_ip_socket(profile, family, SOCK_DGRAM, icmp);
}

/* Other families and protocols are a large part of the kernel's attack surface, and vsock ignores namespaces.
 */
static void allow_common_sockets(struct profile *profile)
{
	refuse_unchecked_sockets(profile);
	allow_if(profile, "socket socketpair", bits(0, UINT32_MAX, AF_UNIX));
	allow_ip_sockets(profile, AF_INET, IPPROTO_ICMP);
	allow_ip_sockets(profile, AF_INET6, IPPROTO_ICMPV6);
	struct oci_syscall *routes = allow_if(profile, "socket", bits(0, UINT32_MAX, AF_NETLINK));
	list_add(profile->arena, &routes->args, bits(2, UINT32_MAX, NETLINK_ROUTE));
}

/*
 * Allows every second argument below 2^width but the refused ones. A profile cannot say "all except", so
 * there is a rule for each way in which a value can first differ from them: it starts with the top bits of a
 * refused value, and goes on with a bit that no refused value has after those.
 */
static void allow_except(struct profile *profile, const char *names, unsigned width, const uint32_t *refused,
			 size_t count)
{
	for (unsigned shift = 0; shift < width; shift++)
		for (size_t i = 0; i < count; i++) {
			uint32_t prefix = (refused[i] >> shift) ^ 1;
			bool needed = true;
			for (size_t other = 0; other < count; other++) {
				uint32_t theirs = refused[other] >> shift;
				needed &= theirs != prefix && (other >= i || (theirs ^ 1) != prefix);
			}
			if (needed)
				allow_if(profile, names, bits(1, UINT32_MAX << shift, prefix << shift));
		}
}

/* The command may not type into the caller's terminal, nor make that terminal send signals to the caller. */
static void allow_descriptor_controls(struct profile *profile)
{
	enum { COMMAND_BITS = 11 };
	static const uint32_t requests[] = { TIOCSTI, TIOCLINUX, FIOASYNC };
	static const uint32_t commands[] = { F_SETFL, F_SETSIG };
	allow_except(profile, "ioctl", 32, requests, COUNT(requests));
	allow_except(profile, "fcntl fcntl64", COMMAND_BITS, commands, COUNT(commands));
	struct oci_syscall *flags = allow_if(profile, "fcntl fcntl64", bits(1, UINT32_MAX, F_SETFL));
	list_add(profile->arena, &flags->args, bits(2, O_ASYNC, 0));
}

struct oci_seccomp sandbox_syscalls(struct oci_arena *arena, bool keeps_cpus)
{
	const uint32_t namespaces = NESTED_NAMESPACES | OTHER_NAMESPACES;
	struct profile profile = { arena, { .set = true, .default_action = "SCMP_ACT_ERRNO" } };
	for (size_t i = 0; i < COUNT(allowed); i++)
		allow(&profile, allowed[i]);
	allow_if(&profile, "clone", bits(CLONE_FLAGS_ARGUMENT, namespaces, 0));
	allow_if(&profile, "personality", bits(0, ~(uint32_t)ADDR_NO_RANDOMIZE, PER_LINUX));
	allow_if(&profile, "personality", bits(0, UINT32_MAX, UINT32_MAX)); /* this value changes nothing */
	allow_plain_modes(&profile);
	allow_group_folders(&profile);
	allow_common_sockets(&profile);
	allow_descriptor_controls(&profile);
	/*
	 * A filter cannot read the new mask, and a user may have no cpuset to cut it down. The call reports
	 * success without being made, because runtimes that pin their threads give up if that fails.
	 */
	if (keeps_cpus)
		refuse(&profile, "sched_setaffinity", 0);
	else
		allow(&profile, "sched_setaffinity");
	refuse(&profile, absent, ENOSYS);
	refuse(&profile, unsuitable, EINVAL);
	return profile.seccomp;
}

unsigned sandbox_permit_for(const char *call, const uint64_t args[static 6])
{
	if (strcmp(call, "ptrace") == 0 || strcmp(call, "process_vm_readv") == 0 ||
	    strcmp(call, "process_vm_writev") == 0)
		return PERMIT_DEBUGGING;
	if (strcmp(call, "chroot") == 0)
		return PERMIT_NAMESPACES;
	if (strcmp(call, "clone") == 0)
		return args[CLONE_FLAGS_ARGUMENT] & OTHER_NAMESPACES ? 0 : PERMIT_NAMESPACES;
	if (strcmp(call, "unshare") == 0)
		return args[0] & (OTHER_NAMESPACES | CLONE_NEWTIME) ? 0 : PERMIT_NAMESPACES;
	return 0;
}
