#include "guest/gvisor/filters.h"

#include <endian.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "sys/host.h"
#include "sys/text/names.h"

enum { LOW_HALF = BYTE_ORDER == BIG_ENDIAN ? 4 : 0 };

#define LOAD_CALL BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define LOAD_ARGUMENT(index) \
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[index]) + LOW_HALF)
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define REFUSE(call) SKIP_UNLESS(call, 1), RETURN(SECCOMP_RET_ERRNO | EPERM)
#define ALLOW(call) SKIP_UNLESS(call, 1), RETURN(SECCOMP_RET_ALLOW)

static int load(struct sock_filter *code, unsigned short count)
{
	return prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &(struct sock_fprog){ count, code }, 0L, 0L);
}

int filters_skip_unmapped_chown(void)
{
	struct sock_filter code[] = {
		LOAD_CALL,
		SKIP_UNLESS(SYS_fchownat, 3),
		LOAD_ARGUMENT(3),
		SKIP_UNLESS(OVERFLOW_ID, 1),
		RETURN(SECCOMP_RET_ERRNO | 0),
		RETURN(SECCOMP_RET_ALLOW),
	};
	return load(code, COUNT(code));
}

/* The monitor makes no more processes, so it can do without clone altogether. */
int filters_end_privileges(void)
{
	struct sock_filter code[] = {
		LOAD_CALL,          REFUSE(SYS_clone),   REFUSE(SYS_unshare),
		REFUSE(SYS_mount),  REFUSE(SYS_umount2), REFUSE(SYS_pivot_root),
		REFUSE(SYS_chroot), REFUSE(SYS_ptrace),  RETURN(SECCOMP_RET_ALLOW),
	};
	return load(code, COUNT(code));
}

int filters_allow_only_waiting(void)
{
	struct sock_filter code[] = {
		LOAD_CALL,
		ALLOW(SYS_wait4),
		ALLOW(SYS_close),
		ALLOW(SYS_exit_group),
		RETURN(SECCOMP_RET_KILL_PROCESS),
	};
	return load(code, COUNT(code));
}
