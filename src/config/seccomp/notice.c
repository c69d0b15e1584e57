#include "config/seccomp/notice.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "sys/fd.h"

bool notice_receive(int listener, const char *proc, struct notice *notice)
{
	*notice = (struct notice){ listener, proc };
	return ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice->call) == 0;
}

bool notice_still_waits(const struct notice *notice)
{
	return ioctl(notice->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice->call.id) == 0;
}

/* This fails only if the caller has stopped waiting. */
static void respond(const struct notice *notice, int error, uint32_t flags)
{
	struct seccomp_notif_resp response = { .id = notice->call.id, .error = -error, .flags = flags };
	ioctl(notice->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void notice_answer(const struct notice *notice, int error)
{
	respond(notice, error, 0);
}

void notice_let_pass(const struct notice *notice)
{
	respond(notice, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
}

ssize_t notice_read(const struct notice *notice, uint64_t address, void *bytes, size_t size)
{
	char name[64];
	snprintf(name, sizeof(name), "%s/%u/mem", notice->proc, notice->call.pid);
	scoped_fd memory = open(name, O_RDONLY | O_CLOEXEC);
	if (memory < 0) {
		errno = EPERM;
		return -1;
	}
	return pread(memory, bytes, size, (off_t)address);
}

int notice_read_path(const struct notice *notice, uint64_t address, char path[static PATH_MAX])
{
	ssize_t length = notice_read(notice, address, path, PATH_MAX);
	if (length < 0 && errno == EPERM)
		return EPERM;
	if (length <= 0 || !memchr(path, '\0', (size_t)length))
		return length == PATH_MAX ? ENAMETOOLONG : EFAULT;
	return *path ? 0 : ENOENT;
}
