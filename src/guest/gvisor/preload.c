/* The library of repairs.h. Each function takes the place of glibc's, and leaves out what runsc refuses. */
#include <asm/ioctls.h>
#include <linux/fcntl.h>
#include <sys/syscall.h>

/* glibc's headers would rename or redeclare these functions. */
long syscall(long number, ...);
int statx(int folder, const char *path, int flags, unsigned mask, void *result);
int fstatat(int folder, const char *path, void *result, int flags);
int fstatat64(int folder, const char *path, void *result, int flags);
int tcsetattr(int fd, int when, const void *settings);

/* gVisor has no automounts, so the flag changes nothing. */
int statx(int folder, const char *path, int flags, unsigned mask, void *result)
{
	return (int)syscall(SYS_statx, folder, path, flags & ~AT_NO_AUTOMOUNT, mask, result);
}

#ifdef SYS_newfstatat /* as on each architecture that runsc has */
int fstatat(int folder, const char *path, void *result, int flags)
{
	return (int)syscall(SYS_newfstatat, folder, path, result, flags & ~AT_NO_AUTOMOUNT);
}

int fstatat64(int folder, const char *path, void *result, int flags) __attribute__((alias("fstatat")));
#endif

/* TCSAFLUSH becomes TCSADRAIN. The kernel's structure is the beginning of glibc's. */
int tcsetattr(int fd, int when, const void *settings)
{
	return (int)syscall(SYS_ioctl, fd, when ? TCSETSW : TCSETS, settings);
}
