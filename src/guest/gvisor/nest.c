#include "guest/gvisor/nest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "container/launch/streams.h"
#include "guest/gvisor/arguments.h"
#include "guest/gvisor/bundle.h"
#include "guest/gvisor/filters.h"
#include "guest/gvisor/identity.h"
#include "sandbox/backend/syscalls.h"
#include "sandbox/guest/gvisor.h"
#include "sys/fd.h"
#include "sys/task.h"

/* They count only for the nest's namespaces and the caller's files. The gofer reopens files of any mode. */
static const uint64_t kept_capabilities = 1ULL << CAP_DAC_OVERRIDE | 1ULL << CAP_SETGID | 1ULL << CAP_SETUID |
					  1ULL << CAP_SETPCAP | 1ULL << CAP_SETFCAP | 1ULL << CAP_SYS_ADMIN |
					  1ULL << CAP_SYS_CHROOT | 1ULL << CAP_SYS_PTRACE;

static _Noreturn void give_up(const struct error *err)
{
	dprintf(STDERR_FILENO, "%s\n", err->message);
	_exit(1);
}

static int limit_capabilities(void)
{
	for (long number = 0; prctl(PR_CAPBSET_READ, number, 0L, 0L, 0L) >= 0; number++)
		if (!(kept_capabilities >> number & 1) && prctl(PR_CAPBSET_DROP, number, 0L, 0L, 0L) < 0)
			return -1;
	return 0;
}

static int execute_runsc(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	struct rlimit open_files;
	struct oci_strings args = { 0 };
	if (fd_raise_limit(&open_files) < 0 || limit_capabilities() < 0 ||
	    filters_skip_unmapped_chown() < 0 || task_reset_signals() < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot prepare a process for runsc");
	if (arguments_make(arena, spec, &args, err) < 0)
		return -1;
	execve(GVISOR_RUNSC, (char *const *)args.items, (char *const[]){ NULL });
	return fail_errno(err, ERROR_SYSTEM, "cannot execute runsc");
}

static int mount_proc(const char *path)
{
	return mount("proc", path, "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
}

/*
 * Java and Node.js size their heaps by the guest's memory, which runsc takes from /proc/meminfo. It can mount
 * a /proc of its own only while there is one with nothing covered, hence the spare.
 */
static int state_memory(uint64_t bytes)
{
	scoped_fd file = open(BUNDLE_FOLDER "/meminfo", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	if (file < 0 || dprintf(file, "MemTotal: %" PRIu64 " kB\n", bytes / 1024) < 0)
		return -1;
	if (mkdir(BUNDLE_FOLDER "/spare", 0) < 0 || mount_proc(BUNDLE_FOLDER "/spare") < 0)
		return -1;
	return mount(BUNDLE_FOLDER "/meminfo", "/proc/meminfo", NULL, MS_BIND, NULL);
}

static int furnish(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	/* The files in /proc belong to us only while we may be traced. */
	if (prctl(PR_SET_DUMPABLE, 1L, 0L, 0L, 0L) < 0 || identity_map(0, spec->uid, 0, spec->gid) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot map the ids of runsc's user namespace");
	if (mount_proc("/proc") < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot mount /proc for runsc");
	if (bundle_make(arena, spec, err) < 0)
		return -1;
	if (spec->memory && state_memory(spec->memory) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot tell runsc the size of the memory");
	return 0;
}

/* With the container's network the sentry could trace this process, so it keeps nothing that is worth having.
 */
static _Noreturn void outlast(pid_t runsc, int settled)
{
	int status = 0;
	if (fd_close_others(0, &settled, 1) < 0 || filters_allow_only_waiting() < 0)
		_exit(1);
	for (long ended = 0; (ended = syscall(SYS_wait4, -1, &status, __WALL, NULL)) > 0;) {
		if (ended != runsc)
			continue;
		if (status != 0)
			break;
		fd_drop(&settled);
		runsc = 0;
	}
	_exit(1);
}

static _Noreturn void be_init(struct oci_arena *arena, const struct guest_spec *spec, struct nest_ends ends)
{
	struct error err = { 0 };
	if (streams_install((struct streams){ { ends.stream, ends.stream, ends.log } }) < 0 ||
	    fd_close_others(STREAM_COUNT, &ends.settled, 1) < 0)
		_exit(1);
	if (furnish(arena, spec, &err) < 0)
		give_up(&err);
	pid_t runsc = fork();
	if (runsc > 0)
		outlast(runsc, ends.settled);
	if (runsc == 0)
		execute_runsc(arena, spec, &err);
	else
		error_set(&err, ERROR_SYSTEM, errno, NULL, "cannot make a process for runsc");
	give_up(&err);
}

/* The container's filter refuses clone3. Without a new stack, clone takes its other arguments in any order.
 */
int nest_start(struct oci_arena *arena, const struct guest_spec *spec, struct nest_ends ends,
	       struct error *err)
{
	long args[2] = { 0 };
	args[CLONE_FLAGS_ARGUMENT] = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | SIGCHLD;
	long pid = syscall(SYS_clone, args[0], args[1], 0L, 0L, 0L);
	if (pid == 0)
		be_init(arena, spec, ends);
	if (pid > 0)
		return 0;
	suggest(err, "let the host's settings allow a user namespace inside another");
	return fail_errno(err, ERROR_NO_ISOLATION, "cannot make the namespaces for runsc");
}
