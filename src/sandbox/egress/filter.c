#include "sandbox/egress/filter.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "config/lsm/landlock.h"

static const int allowed[] = {
	SCMP_SYS(read),         SCMP_SYS(write),       SCMP_SYS(writev),          SCMP_SYS(close),
	SCMP_SYS(lseek),        SCMP_SYS(fstat),       SCMP_SYS(fstat64),         SCMP_SYS(fstatat64),
	SCMP_SYS(newfstatat),   SCMP_SYS(statx),       SCMP_SYS(accept4),         SCMP_SYS(connect),
	SCMP_SYS(shutdown),     SCMP_SYS(getsockname), SCMP_SYS(getsockopt),      SCMP_SYS(setsockopt),
	SCMP_SYS(send),         SCMP_SYS(sendto),      SCMP_SYS(sendmsg),         SCMP_SYS(recv),
	SCMP_SYS(recvfrom),     SCMP_SYS(recvmsg),     SCMP_SYS(epoll_ctl),       SCMP_SYS(epoll_wait),
	SCMP_SYS(epoll_pwait),  SCMP_SYS(brk),         SCMP_SYS(munmap),          SCMP_SYS(mremap),
	SCMP_SYS(madvise),      SCMP_SYS(futex),       SCMP_SYS(clock_gettime),   SCMP_SYS(clock_gettime64),
	SCMP_SYS(gettimeofday), SCMP_SYS(getrandom),   SCMP_SYS(restart_syscall), SCMP_SYS(exit),
	SCMP_SYS(exit_group),
};

/* A rule that holds if these bits of an argument have this value. */
static const struct condition {
	int call;
	unsigned argument;
	uint32_t mask, value;
} conditions[] = {
	/* A Unix socket would reach the host's services, such as a container engine's. */
	{ SCMP_SYS(socket), 0, UINT32_MAX, AF_INET },  { SCMP_SYS(socket), 0, UINT32_MAX, AF_INET6 },
	{ SCMP_SYS(mmap), 2, PROT_EXEC, 0 },           { SCMP_SYS(mmap2), 2, PROT_EXEC, 0 },
	{ SCMP_SYS(fcntl), 1, UINT32_MAX, F_GETFL },   { SCMP_SYS(fcntl), 1, UINT32_MAX, F_SETFL },
	{ SCMP_SYS(fcntl), 1, UINT32_MAX, F_SETFD },   { SCMP_SYS(fcntl64), 1, UINT32_MAX, F_GETFL },
	{ SCMP_SYS(fcntl64), 1, UINT32_MAX, F_SETFL }, { SCMP_SYS(fcntl64), 1, UINT32_MAX, F_SETFD },
	{ SCMP_SYS(ioctl), 1, UINT32_MAX, FIONREAD },
};
static const struct condition reading = { SCMP_SYS(openat), 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY };

static int allow_if(scmp_filter_ctx filter, const struct condition *condition)
{
	struct scmp_arg_cmp test = { condition->argument, SCMP_CMP_MASKED_EQ, condition->mask,
				     condition->value };
	return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, condition->call, 1, &test);
}

/* Returns 0, or a negated errno. */
static int load_filter(scmp_filter_ctx filter, bool reads_hosts)
{
	int result = reads_hosts ? allow_if(filter, &reading) : 0;
	for (size_t i = 0; result == 0 && i < COUNT(allowed); i++)
		result = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, allowed[i], 0, NULL);
	for (size_t i = 0; result == 0 && i < COUNT(conditions); i++)
		result = allow_if(filter, &conditions[i]);
	return result == 0 ? seccomp_load(filter) : result;
}

int egress_filter(bool reads_hosts, struct error *err)
{
	/* The folder, as the file may be replaced; and the file, as it may be a link to some other place. */
	const char *paths[] = { "/etc", "/etc/hosts" };
	struct oci_strings readable = { paths, reads_hosts ? COUNT(paths) : 0 };
	if (landlock_allow_only_reading(readable, err) < 0)
		return -1;
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	errno = filter ? -load_filter(filter, reads_hosts) : ENOMEM;
	int result =
		errno ? fail_errno(err, ERROR_SYSTEM, "cannot load a seccomp filter for the network's relay")
		      : 0;
	seccomp_release(filter);
	return result;
}
