#include "container/child/folder_modes.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "sys/fd.h"
#include "sys/text/path.h"

enum { THREAD_STACK_SIZE = 256 << 10 };

struct request {
	int listener;
	struct seccomp_notif call;
};

/* What chmod, fchmod and fchmodat have in common. */
struct change {
	int start; /* a descriptor of the caller's, or AT_FDCWD */
	char path[PATH_MAX];
	mode_t mode;
};

/* This fails only if the caller has stopped waiting. */
static void answer(const struct request *request, int error, uint32_t flags)
{
	struct seccomp_notif_resp response = { .id = request->call.id, .error = -error, .flags = flags };
	ioctl(request->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/* The functions below return 0, or the errno for the caller. */
static int read_path(uint32_t pid, uint64_t address, char path[static PATH_MAX])
{
	char name[32];
	snprintf(name, sizeof(name), "/proc/%u/mem", pid);
	scoped_fd memory = open(name, O_RDONLY | O_CLOEXEC);
	if (memory < 0)
		return EPERM;
	ssize_t length = pread(memory, path, PATH_MAX, (off_t)address);
	if (length <= 0 || !memchr(path, '\0', (size_t)length))
		return length == PATH_MAX ? ENAMETOOLONG : EFAULT;
	return *path ? 0 : ENOENT;
}

static int read_change(const struct seccomp_notif *call, struct change *change)
{
	const struct seccomp_data *data = &call->data;
	bool has_three = data->nr == SYS_fchmodat;
	bool has_start = has_three || data->nr == SYS_fchmod;
	change->start = has_start ? (int)data->args[0] : AT_FDCWD;
	change->mode = (mode_t)data->args[has_three ? 2 : 1];
	if (data->nr == SYS_fchmod)
		return change->start < 0 ? EBADF : 0;
	return read_path(call->pid, data->args[has_three ? 1 : 0], change->path);
}

/* If path names the caller's own entries in /proc, returns the part below /proc/PID. Otherwise null. */
static const char *below_own_proc(const char *path)
{
	if (path_below(path, "/dev/fd"))
		return path_below(path, "/dev");
	const char *rest = path_below(path, "/proc/self");
	return rest ? rest : path_below(path, "/proc/thread-self");
}

/*
 * Writes the caller's path as we have to name it. The final slash is the whole protection: with it, the
 * kernel fails with ENOTDIR on anything but a folder, whatever links lead there and however they change
 * meanwhile.
 */
static int name_folder(uint32_t pid, const struct change *change, char folder[static PATH_MAX])
{
	const char *path = change->path;
	/* The C library goes through /proc/self/fd when it is to follow no link. */
	const char *own = below_own_proc(path);
	int length = 0;
	if (own)
		length = snprintf(folder, PATH_MAX, "/proc/%u%s/", pid, own);
	else if (*path == '/')
		length = snprintf(folder, PATH_MAX, "%s/", path);
	else if (change->start == AT_FDCWD)
		length = snprintf(folder, PATH_MAX, "/proc/%u/cwd/%s/", pid, path);
	else
		length = snprintf(folder, PATH_MAX, "/proc/%u/fd/%d/%s/", pid, change->start, path);
	return length > 0 && length < PATH_MAX ? 0 : ENAMETOOLONG;
}

static int change_folder(const struct request *request)
{
	struct change change = { 0 };
	char folder[PATH_MAX];
	int error = read_change(&request->call, &change);
	if (!error)
		error = name_folder(request->call.pid, &change, folder);
	if (error)
		return error;
	/* If the caller has died, its pid may be another's by now, and so may the path that we have read. */
	if (ioctl(request->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->call.id) < 0)
		return ESRCH;
	if (chmod(folder, change.mode) == 0)
		return 0;
	return errno == ENOTDIR ? EPERM : errno;
}

static void *carry_out(void *request)
{
	answer(request, change_folder(request), 0);
	free(request);
	return NULL;
}

/* The filter stops our own chmod too, so another thread makes it while this one stays to let it pass. */
static int start_thread(const struct request *request)
{
	struct request *copy = malloc(sizeof(*copy));
	if (!copy)
		return ENOMEM;
	*copy = *request;

	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	int error = pthread_create(&thread, &attributes, carry_out, copy);
	pthread_attr_destroy(&attributes);
	if (error)
		free(copy);
	return error;
}

void folder_modes_take_call(int listener)
{
	struct request request = { listener };
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request.call) < 0)
		return;
	/* Only a call of our own threads may go ahead as it is, as nobody else can change its path. */
	if (tgkill(getpid(), (pid_t)request.call.pid, 0) == 0) {
		answer(&request, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
		return;
	}
	int error = start_thread(&request);
	if (error)
		answer(&request, error, 0);
}

struct folder_modes folder_modes_open(int listener, const sigset_t *all)
{
	struct folder_modes modes = { listener, listener < 0 ? -1 : signalfd(-1, all, SFD_CLOEXEC) };
	/* Without a listener the calls fail. With one that nobody reads, they would wait for ever. */
	if (modes.signals < 0)
		fd_drop(&modes.listener);
	return modes;
}

void folder_modes_serve(const struct folder_modes *modes)
{
	struct pollfd watched[] = { { modes->signals, POLLIN }, { modes->listener, POLLIN } };
	/* Once there has been a thread, the C library handles a signal that it lets nobody block. */
	while (modes->listener >= 0 && TEMP_FAILURE_RETRY(poll(watched, 2, -1)) > 0 && !watched[0].revents)
		folder_modes_take_call(modes->listener);
}
