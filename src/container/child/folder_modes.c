#include "container/child/folder_modes.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "container/child/caller_checks.h"
#include "sys/fd.h"
#include "sys/text/path.h"

enum { THREAD_STACK_SIZE = 256 << 10 };

/* What chmod, fchmod and fchmodat have in common. */
struct change {
	int start; /* a descriptor of the caller's, or AT_FDCWD */
	char path[PATH_MAX];
	mode_t mode;
};

/* The functions below return 0, or the errno for the caller. */
static int read_change(const struct notice *notice, struct change *change)
{
	const struct seccomp_data *data = &notice->call.data;
	bool has_three = data->nr == SYS_fchmodat;
	bool has_start = has_three || data->nr == SYS_fchmod;
	change->start = has_start ? (int)data->args[0] : AT_FDCWD;
	change->mode = (mode_t)data->args[has_three ? 2 : 1];
	if (data->nr == SYS_fchmod)
		return change->start < 0 ? EBADF : 0;
	return notice_read_path(notice, data->args[has_three ? 1 : 0], change->path);
}

/* If path names the caller's own entries in /proc, returns the part below /proc/PID. Otherwise null. */
static const char *below_own_proc(const char *path)
{
	if (path_below(path, "/dev/fd"))
		return path_below(path, "/dev");
	const char *rest = path_below(path, "/proc/self");
	return rest ? rest : path_below(path, "/proc/thread-self");
}

/* Whether that part starts with a link into the caller's own files. A ".." in its place could leave /proc. */
static bool starts_with_own_link(const char *own)
{
	const char *number = path_below(own, "/fd");
	if (!number || !*number)
		return path_below(own, "/cwd") || path_below(own, "/root");
	size_t digits = strspn(number + 1, "0123456789");
	return digits && (!number[1 + digits] || number[1 + digits] == '/');
}

/*
 * Writes the caller's path as we have to name it. The final slash is the whole protection: with it, the
 * kernel fails with ENOTDIR on anything but a folder, whatever links lead there and however they change
 * meanwhile.
 */
static int name_folder(const struct notice *notice, const struct change *change, char folder[static PATH_MAX])
{
	const char *proc = notice->proc;
	uint32_t pid = notice->call.pid;
	const char *path = change->path;
	/* The C library goes through /proc/self/fd when it is to follow no link. */
	const char *own = below_own_proc(path);
	int length = 0;
	if (own && !starts_with_own_link(own))
		return EPERM;
	if (own)
		length = snprintf(folder, PATH_MAX, "%s/%u%s/", proc, pid, own);
	else if (*path == '/')
		length = snprintf(folder, PATH_MAX, "%s/%u/root%s/", proc, pid, path);
	else if (change->start == AT_FDCWD)
		length = snprintf(folder, PATH_MAX, "%s/%u/cwd/%s/", proc, pid, path);
	else
		length = snprintf(folder, PATH_MAX, "%s/%u/fd/%d/%s/", proc, pid, change->start, path);
	return length > 0 && length < PATH_MAX ? 0 : ENAMETOOLONG;
}

int folder_modes_change(const struct notice *notice)
{
	struct change change = { 0 };
	char folder[PATH_MAX];
	int error = read_change(notice, &change);
	if (!error)
		error = name_folder(notice, &change, folder);
	if (error)
		return error;
	if (!notice_still_waits(notice))
		return ESRCH;
	if (chmod(folder, change.mode) == 0)
		return 0;
	return errno == ENOTDIR ? EPERM : errno;
}

static void *carry_out(void *notice)
{
	notice_answer(notice, folder_modes_change(notice));
	free(notice);
	return NULL;
}

/* The filter stops our own chmod too, so another thread makes it while this one stays to let it pass. */
static int start_thread(const struct notice *notice)
{
	struct notice *copy = malloc(sizeof(*copy));
	if (!copy)
		return ENOMEM;
	*copy = *notice;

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
	struct notice notice;
	if (!notice_receive(listener, "/proc", &notice))
		return;
	/* Only a call of our own threads may go ahead as it is, as nobody else can change its path. */
	if (tgkill(getpid(), (pid_t)notice.call.pid, 0) == 0) {
		notice_let_pass(&notice);
		return;
	}
	int error = caller_checks_apply(&notice) ? caller_checks_pass(&notice) : start_thread(&notice);
	if (error)
		notice_answer(&notice, error);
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
