/*
 * The <sys/pidfd.h> of glibc 2.36, for glibc 2.34 and 2.35, which have none.
 * configure puts this folder on the include path only when the C library lacks these functions.
 */
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc 2.36 has this in <sys/wait.h>. */
#define P_PIDFD ((idtype_t)3)

static inline int pidfd_open(pid_t pid, unsigned flags)
{
	return (int)syscall(SYS_pidfd_open, pid, flags);
}

static inline int pidfd_send_signal(int pidfd, int number, siginfo_t *info, unsigned flags)
{
	return (int)syscall(SYS_pidfd_send_signal, pidfd, number, info, flags);
}
