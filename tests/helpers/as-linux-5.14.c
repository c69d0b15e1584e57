/*
 * as-linux-5.14 COMMAND [ARG]...
 * Runs COMMAND under a seccomp filter that fails the system calls and flags that came after Linux 5.14, with
 * the errors of that kernel. Needs CAP_SYS_ADMIN, so that it does not have to set no_new_privs.
 *
 * A filter sees only a call's number and its arguments in registers. It cannot hide a newer file, mount
 * option or member of a structure, and it cannot undo a change of behaviour.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined __x86_64__
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#elif defined __aarch64__
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#else
#define NATIVE_ARCH 0
#endif

/* The last call of Linux 5.14 is memfd_secret. Numbers from 1024 on belong to other ABIs. */
enum { FIRST_NEW_CALL = 448, LAST_NEW_CALL = 1023 };

/* The call fails with the error if the argument, under the mask, is from first to last. */
struct rule {
	uint32_t call, argument, mask, first, last, error;
};

#define ALWAYS 0, 0, 0
#define FLAGS_BEYOND(known) ~(uint32_t)(known), 1, UINT32_MAX
#define BETWEEN(first, last) UINT32_MAX, first, last

static const struct rule rules[] = {
	/* A filter cannot answer with Landlock's first ABI, so this is a kernel that has it switched off. */
	{ SYS_landlock_create_ruleset, 0, ALWAYS, EOPNOTSUPP },
	/* MFD_NOEXEC_SEAL and MFD_EXEC; F_SEAL_EXEC is an argument of a command, and is not covered. */
	{ SYS_memfd_create, 1, 0x18, 1, UINT32_MAX, EINVAL },
	/* MOVE_MOUNT_SET_GROUP and MOVE_MOUNT_BENEATH */
	{ SYS_move_mount, 4, FLAGS_BEYOND(0x77), EINVAL },
	{ SYS_open_tree, 2,
	  FLAGS_BEYOND(1 | O_CLOEXEC | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW),
	  EINVAL },
	{ SYS_fsmount, 1, FLAGS_BEYOND(1), EINVAL },
	/* FSCONFIG_CMD_CREATE_EXCL */
	{ SYS_fsconfig, 1, BETWEEN(8, UINT32_MAX), EOPNOTSUPP },
	/* PIDFD_THREAD, and the PIDFD_SIGNAL_ flags */
	{ SYS_pidfd_open, 1, FLAGS_BEYOND(O_NONBLOCK), EINVAL },
	{ SYS_pidfd_send_signal, 3, FLAGS_BEYOND(0), EINVAL },
	/* SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV */
	{ SYS_seccomp, 1, FLAGS_BEYOND(0x1f), EINVAL },
	/* Options after PR_SCHED_CORE. Those with a large number, such as PR_SET_PTRACER, are left alone. */
	{ SYS_prctl, 0, BETWEEN(63, 1023), EINVAL },
	/* MPOL_PREFERRED_MANY and MPOL_WEIGHTED_INTERLEAVE */
	{ SYS_set_mempolicy, 0, 0xff, 5, 0xff, EINVAL },
	/* AT_EXECVE_CHECK */
	{ SYS_execveat, 4, FLAGS_BEYOND(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW), EINVAL },
	{ SYS_close_range, 2, FLAGS_BEYOND(0x6), EINVAL },
	/* F_DUPFD_QUERY and F_CREATED_QUERY */
	{ SYS_fcntl, 1, BETWEEN(1027, 1028), EINVAL },
	/* SO_PEERPIDFD and its neighbours. No other level that the tests use has these numbers. */
	{ SYS_getsockopt, 2, BETWEEN(72, 95), ENOPROTOOPT },
	{ SYS_setsockopt, 2, BETWEEN(72, 95), ENOPROTOOPT },
	/* By type and number: a namespace's requests after NS_GET_OWNER_UID, and all of a pidfd's. */
	{ SYS_ioctl, 1, 0xffff, 0xb705, 0xb7ff, ENOTTY },
	{ SYS_ioctl, 1, 0xffff, 0xff00, 0xffff, ENOTTY },
};

enum { RULES = sizeof(rules) / sizeof(rules[0]) };

static struct sock_filter code[8 * (RULES + 2)];
static unsigned short length;

static void emit(uint16_t operation, uint32_t operand, uint8_t skip_if_true, uint8_t skip_if_false)
{
	code[length++] = (struct sock_filter){ operation, skip_if_true, skip_if_false, operand };
}

/* Both architectures are little-endian, so an argument's offset is that of its low half. */
static void load(size_t offset)
{
	emit(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset, 0, 0);
}

/* Three instructions. */
static void fail_between(uint32_t first, uint32_t last, uint32_t error)
{
	emit(BPF_JMP | BPF_JGE | BPF_K, first, 0, 2);
	emit(BPF_JMP | BPF_JGT | BPF_K, last, 1, 0);
	emit(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error, 0, 0);
}

static void build_filter(void)
{
	load(offsetof(struct seccomp_data, arch));
	emit(BPF_JMP | BPF_JEQ | BPF_K, NATIVE_ARCH, 1, 0);
	emit(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
	load(offsetof(struct seccomp_data, nr));
	fail_between(FIRST_NEW_CALL, LAST_NEW_CALL, ENOSYS);

	for (const struct rule *rule = rules; rule < rules + RULES; rule++) {
		load(offsetof(struct seccomp_data, nr));
		emit(BPF_JMP | BPF_JEQ | BPF_K, rule->call, 0, 5);
		load(offsetof(struct seccomp_data, args) + rule->argument * sizeof(uint64_t));
		emit(BPF_ALU | BPF_AND | BPF_K, rule->mask, 0, 0);
		fail_between(rule->first, rule->last, rule->error);
	}
	emit(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: as-linux-5.14 COMMAND [ARG]...");
	if (!NATIVE_ARCH)
		errx(2, "this architecture is not covered");
	build_filter();
	struct sock_fprog program = { length, code };
	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) < 0)
		err(1, "cannot install the filter");
	execvp(argv[1], argv + 1);
	err(127, "%s", argv[1]);
}
