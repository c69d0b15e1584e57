#include "sandbox/backend/syscalls.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/net.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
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
	"getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr "
	"inotify_init inotify_init1 inotify_add_watch inotify_rm_watch",
	/* memory */
	"brk mmap mmap2 munmap mremap mprotect madvise msync mincore mlock mlock2 munlock mlockall munlockall "
	"membarrier pkey_alloc pkey_free pkey_mprotect get_mempolicy map_shadow_stack mseal cacheflush "
	"riscv_flush_icache",
	/* processes */
	"fork vfork execve execveat exit exit_group wait4 waitid waitpid getpid getppid gettid getpgid getpgrp "
	"setpgid getsid setsid set_tid_address set_robust_list rseq arch_prctl set_thread_area get_thread_area "
	"set_tls prctl getrlimit ugetrlimit setrlimit prlimit64 getrusage times getpriority ioprio_get "
	"sched_yield sched_getaffinity sched_getparam sched_getscheduler sched_getattr sched_get_priority_max "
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
	"bind listen accept accept4 connect shutdown getsockname getpeername send sendto "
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

/* These calls do more for a process with capabilities, as one in a nested user namespace has. */
static const char setting_attributes[] = "setxattr lsetxattr fsetxattr";
static const char scheduling[] = "sched_setparam sched_setscheduler sched_setattr";

enum {
	SET_ID = S_ISUID | S_ISGID,
	NESTED_NAMESPACES = CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET,
	OTHER_NAMESPACES = CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP,
	/* Kernels keep adding flags that make a namespace, so these are the ones that are known not to. */
	UNSHARED = NESTED_NAMESPACES | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM,
};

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

static struct oci_syscall *allow_if_both(struct profile *profile, const char *names,
					 struct oci_syscall_arg first, struct oci_syscall_arg second)
{
	struct oci_syscall *rule = allow_if(profile, names, first);
	list_add(profile->arena, &rule->args, second);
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

/* Some architectures also make socket calls through socketcall, where a filter cannot see the arguments. */
static void refuse_unchecked(struct profile *profile, uint32_t socket_call)
{
	refuse(profile, "socketcall", ENOSYS);
	list_add(profile->arena, &list_last(&profile->seccomp.syscalls)->args,
		 { 0, socket_call, 0, "SCMP_CMP_EQ" });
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
	refuse_unchecked(profile, SYS_SOCKET);
	refuse_unchecked(profile, SYS_SOCKETPAIR);
	allow_if(profile, "socket socketpair", bits(0, UINT32_MAX, AF_UNIX));
	allow_ip_sockets(profile, AF_INET, IPPROTO_ICMP);
	allow_ip_sockets(profile, AF_INET6, IPPROTO_ICMPV6);
	allow_if_both(profile, "socket", bits(0, UINT32_MAX, AF_NETLINK), bits(2, UINT32_MAX, NETLINK_ROUTE));
}

/* Every value of an argument below 2^width, but the refused ones. */
struct all_except {
	uint32_t index;
	unsigned width;
	uint32_t refused[8];
	size_t count;
};
#define ALL_EXCEPT(index, width, ...) \
	((struct all_except){ index, width, { __VA_ARGS__ }, COUNT(((uint32_t[]){ __VA_ARGS__ })) })

/*
 * A profile cannot say "all except", so there is a rule for each way in which a value can first differ from
 * the refused ones: it starts with the top bits of a refused value, and goes on with a bit that no refused
 * value has after those. If there is a condition, each rule has that too.
 */
static void allow_values(struct profile *profile, const char *names, const struct oci_syscall_arg *condition,
			 struct all_except values)
{
	for (unsigned shift = 0; shift < values.width; shift++)
		for (size_t i = 0; i < values.count; i++) {
			uint32_t prefix = (values.refused[i] >> shift) ^ 1;
			bool needed = true;
			for (size_t other = 0; other < values.count; other++) {
				uint32_t theirs = values.refused[other] >> shift;
				needed &= theirs != prefix && (other >= i || (theirs ^ 1) != prefix);
			}
			struct oci_syscall_arg test =
				bits(values.index, UINT32_MAX << shift, prefix << shift);
			if (needed && condition)
				allow_if_both(profile, names, *condition, test);
			else if (needed)
				allow_if(profile, names, test);
		}
}

/* The command may not type into the caller's terminal, nor make that terminal send signals to the caller. */
static void allow_descriptor_controls(struct profile *profile)
{
	enum { COMMAND_BITS = 11 };
	allow_values(profile, "ioctl", NULL, ALL_EXCEPT(1, 32, TIOCSTI, TIOCLINUX, FIOASYNC));
	allow_values(profile, "fcntl fcntl64", NULL, ALL_EXCEPT(1, COMMAND_BITS, F_SETFL, F_SETSIG));
	allow_if_both(profile, "fcntl fcntl64", bits(1, UINT32_MAX, F_SETFL), bits(2, O_ASYNC, 0));
}

/* The tiny init decides whether a tracer may stop its tracee's exit. See container/child/caller_checks.h. */
static void allow_debugging(struct profile *profile)
{
	enum { REQUEST_BITS = 15, OLD_SETOPTIONS = 21 };
	struct all_except others =
		ALL_EXCEPT(0, REQUEST_BITS, PTRACE_SEIZE, PTRACE_SETOPTIONS, OLD_SETOPTIONS);
	allow(profile, "process_vm_readv process_vm_writev");
	allow_values(profile, "ptrace", NULL, others);
	for (size_t i = 0; i < others.count; i++) {
		struct oci_syscall_arg request = bits(0, UINT32_MAX, others.refused[i]);
		allow_if_both(profile, "ptrace", request, bits(3, PTRACE_O_TRACEEXIT, 0));
		allow_if_both(profile, "ptrace", request, bits(3, PTRACE_O_TRACEEXIT, PTRACE_O_TRACEEXIT))
			->action = "SCMP_ACT_NOTIFY";
	}
}

/*
 * A nested namespace's root could give a file capabilities, which would be valid for the caller on the host.
 * A filter cannot read the attribute's name, but the kernel takes security.capability in only two sizes.
 */
static void allow_plain_attributes(struct profile *profile)
{
	enum { SIZE_BITS = 17 };
	allow_values(profile, setting_attributes, NULL,
		     ALL_EXCEPT(3, SIZE_BITS, XATTR_CAPS_SZ_2, XATTR_CAPS_SZ_3));
}

/*
 * In a nested network namespace, some options of any IP socket would lead to the kernel's code for firewalls
 * and IPsec. For IPv4, the options of iptables, arptables, ebtables, ipset and IPVS are those from 64 up.
 */
static void allow_plain_socket_options(struct profile *profile)
{
	enum { LEVEL_BITS = 16, IP_BITS = 6, IPV6_BITS = 7 };
	/* The kernel's headers for these clash with the C library's. */
	enum { TABLE = 64, TABLE_ENTRIES = 65, MATCH_REVISION = 68, TARGET_REVISION = 69, ORIGINAL_DST = 80 };
	const char *both = "getsockopt setsockopt";
	const struct oci_syscall_arg ip = bits(1, UINT32_MAX, IPPROTO_IP);
	const struct oci_syscall_arg ipv6 = bits(1, UINT32_MAX, IPPROTO_IPV6);
	refuse_unchecked(profile, SYS_GETSOCKOPT);
	refuse_unchecked(profile, SYS_SETSOCKOPT);
	allow_values(profile, both, NULL, ALL_EXCEPT(1, LEVEL_BITS, IPPROTO_IP, IPPROTO_IPV6));
	allow_values(profile, both, &ip, ALL_EXCEPT(2, IP_BITS, IP_IPSEC_POLICY, IP_XFRM_POLICY));
	allow_if_both(profile, "getsockopt", ip, bits(2, UINT32_MAX, ORIGINAL_DST));
	allow_values(profile, both, &ipv6,
		     ALL_EXCEPT(2, IPV6_BITS, IPV6_IPSEC_POLICY, IPV6_XFRM_POLICY, TABLE, TABLE_ENTRIES,
				MATCH_REVISION, TARGET_REVISION));
}

static struct oci_syscall_arg is(uint32_t index, uint32_t value)
{
	return (struct oci_syscall_arg){ index, value, 0, "SCMP_CMP_EQ" };
}

static struct oci_syscall_arg is_not(uint32_t index, uint32_t value)
{
	return (struct oci_syscall_arg){ index, value, 0, "SCMP_CMP_NE" };
}

/* A thread may schedule itself, which the pid 0 names. For any other the tiny init decides. */
static void allow_own_scheduling(struct profile *profile, const char *names)
{
	allow_if(profile, names, is(0, 0));
	allow_if(profile, names, is_not(0, 0))->action = "SCMP_ACT_NOTIFY";
}

/* Likewise for a call whose first argument says whether the second is a process, a group or a user. */
static void allow_own_priority(struct profile *profile, const char *name, uint32_t process)
{
	allow_if_both(profile, name, is(0, process), is(1, 0));
	allow_if_both(profile, name, is(0, process), is_not(1, 0))->action = "SCMP_ACT_NOTIFY";
	allow_if(profile, name, is_not(0, process))->action = "SCMP_ACT_NOTIFY";
}

static void allow_with_namespaces(struct profile *profile, bool keeps_cpus)
{
	enum { IOPRIO_WHO_PROCESS = 1 };
	allow_if(profile, "clone", bits(CLONE_FLAGS_ARGUMENT, OTHER_NAMESPACES, 0));
	allow_if(profile, "unshare", bits(0, ~(uint32_t)UNSHARED, 0));
	allow(profile, "chroot");
	allow_plain_attributes(profile);
	allow_plain_socket_options(profile);
	allow_own_priority(profile, "setpriority", PRIO_PROCESS);
	allow_own_priority(profile, "ioprio_set", IOPRIO_WHO_PROCESS);
	allow_own_scheduling(profile, scheduling);
	if (!keeps_cpus)
		allow_own_scheduling(profile, "sched_setaffinity");
}

static void allow_without_namespaces(struct profile *profile, bool keeps_cpus)
{
	allow_if(profile, "clone", bits(CLONE_FLAGS_ARGUMENT, NESTED_NAMESPACES | OTHER_NAMESPACES, 0));
	allow(profile, setting_attributes);
	allow(profile, "getsockopt setsockopt setpriority ioprio_set");
	allow(profile, scheduling);
	if (!keeps_cpus)
		allow(profile, "sched_setaffinity");
}

struct oci_seccomp sandbox_syscalls(struct oci_arena *arena, bool keeps_cpus, unsigned permits)
{
	struct profile profile = { arena, { .set = true, .default_action = "SCMP_ACT_ERRNO" } };
	for (size_t i = 0; i < COUNT(allowed); i++)
		allow(&profile, allowed[i]);
	allow_if(&profile, "personality", bits(0, ~(uint32_t)ADDR_NO_RANDOMIZE, PER_LINUX));
	allow_if(&profile, "personality", bits(0, UINT32_MAX, UINT32_MAX)); /* this value changes nothing */
	allow_plain_modes(&profile);
	allow_group_folders(&profile);
	allow_common_sockets(&profile);
	allow_descriptor_controls(&profile);
	if (permits & PERMIT_DEBUGGING)
		allow_debugging(&profile);
	if (permits & PERMIT_NAMESPACES)
		allow_with_namespaces(&profile, keeps_cpus);
	else
		allow_without_namespaces(&profile, keeps_cpus);
	/*
	 * A filter cannot read the new mask, and a user may have no cpuset to cut it down. The call reports
	 * success without being made, because runtimes that pin their threads give up if that fails.
	 */
	if (keeps_cpus)
		refuse(&profile, "sched_setaffinity", 0);
	refuse(&profile, absent, ENOSYS);
	refuse(&profile, unsuitable, EINVAL);
	return profile.seccomp;
}

/*
 * The rules on modes and attributes stay, so that no process of runsc can make a file set-id or give it
 * capabilities. runsc traces a thread for each of the guest's, too many for the tiny init to judge, and does
 * without a listener of its own if it is told that the kernel has none.
 */
struct oci_seccomp sandbox_syscalls_for_runsc(struct oci_arena *arena, bool keeps_cpus)
{
	struct profile profile = { arena, sandbox_syscalls(arena, keeps_cpus, PERMIT_NAMESPACES) };
	allow_if(&profile, "clone", bits(CLONE_FLAGS_ARGUMENT, CLONE_NEWCGROUP, 0));
	allow(&profile, "mount umount2 pivot_root ptrace");
	refuse(&profile, "seccomp", EINVAL);
	list_add(arena, &list_last(&profile.seccomp.syscalls)->args,
		 bits(1, SECCOMP_FILTER_FLAG_NEW_LISTENER, SECCOMP_FILTER_FLAG_NEW_LISTENER));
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
		return args[0] & ~(uint32_t)UNSHARED ? 0 : PERMIT_NAMESPACES;
	return 0;
}
