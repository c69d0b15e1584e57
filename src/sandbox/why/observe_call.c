#include "sandbox/why/observe_call.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sandbox/backend/syscalls.h"
#include "sandbox/why/observe_network.h"
#include "sandbox/why/observe_path.h"
#include "sandbox/why/tracer.h"

/* In place of an argument's index. */
enum { NONE = -1 };

/* What a call does with one path. A call with two has two rows. */
static const struct form {
	int number; /* negative if this architecture lacks the call */
	enum { TESTS, LOOKS, LOOKS_AT_LINK, ENTERS, OPENS, RUNS, CHANGES, REMOVES, MAKES, REPLACES } action;
	int8_t start, path; /* the indexes of the arguments */
	int8_t flags;       /* O_ flags for OPENS, and otherwise AT_ flags */
} forms[] = {
	{ SCMP_SYS(access), TESTS, NONE, 0, NONE },
	{ SCMP_SYS(faccessat), TESTS, 0, 1, NONE },
	{ SCMP_SYS(faccessat2), TESTS, 0, 1, 3 },
	{ SCMP_SYS(stat), LOOKS, NONE, 0, NONE },
	{ SCMP_SYS(stat64), LOOKS, NONE, 0, NONE },
	{ SCMP_SYS(newfstatat), LOOKS, 0, 1, 3 },
	{ SCMP_SYS(fstatat64), LOOKS, 0, 1, 3 },
	{ SCMP_SYS(statx), LOOKS, 0, 1, 2 },
	{ SCMP_SYS(lstat), LOOKS_AT_LINK, NONE, 0, NONE },
	{ SCMP_SYS(lstat64), LOOKS_AT_LINK, NONE, 0, NONE },
	{ SCMP_SYS(readlink), LOOKS_AT_LINK, NONE, 0, NONE },
	{ SCMP_SYS(readlinkat), LOOKS_AT_LINK, 0, 1, NONE },
	{ SCMP_SYS(chdir), ENTERS, NONE, 0, NONE },
	{ SCMP_SYS(open), OPENS, NONE, 0, 1 },
	{ SCMP_SYS(openat), OPENS, 0, 1, 2 },
	{ SCMP_SYS(execve), RUNS, NONE, 0, NONE },
	{ SCMP_SYS(execveat), RUNS, 0, 1, 4 },
	{ SCMP_SYS(chmod), CHANGES, NONE, 0, NONE },
	{ SCMP_SYS(fchmodat), CHANGES, 0, 1, NONE },
	{ SCMP_SYS(chown), CHANGES, NONE, 0, NONE },
	{ SCMP_SYS(fchownat), CHANGES, 0, 1, 4 },
	{ SCMP_SYS(truncate), CHANGES, NONE, 0, NONE },
	{ SCMP_SYS(utimensat), CHANGES, 0, 1, 3 },
	{ SCMP_SYS(unlink), REMOVES, NONE, 0, NONE },
	{ SCMP_SYS(unlinkat), REMOVES, 0, 1, NONE },
	{ SCMP_SYS(rmdir), REMOVES, NONE, 0, NONE },
	{ SCMP_SYS(creat), REPLACES, NONE, 0, NONE },
	{ SCMP_SYS(mkdir), MAKES, NONE, 0, NONE },
	{ SCMP_SYS(mkdirat), MAKES, 0, 1, NONE },
	{ SCMP_SYS(mknodat), MAKES, 0, 1, NONE },
	{ SCMP_SYS(symlink), MAKES, NONE, 1, NONE },
	{ SCMP_SYS(symlinkat), MAKES, 1, 2, NONE },
	{ SCMP_SYS(link), MAKES, NONE, 1, NONE },
	{ SCMP_SYS(linkat), MAKES, 2, 3, NONE },
	{ SCMP_SYS(rename), REMOVES, NONE, 0, NONE },
	{ SCMP_SYS(rename), REPLACES, NONE, 1, NONE },
	{ SCMP_SYS(renameat), REMOVES, 0, 1, NONE },
	{ SCMP_SYS(renameat), REPLACES, 2, 3, NONE },
	{ SCMP_SYS(renameat2), REMOVES, 0, 1, NONE },
	{ SCMP_SYS(renameat2), REPLACES, 2, 3, NONE },
};

/*
 * These take no path. All but the first are refused with an errno that makes libraries fall back, which a few
 * programs do not.
 */
static const int others[] = {
	SCMP_SYS(connect), SCMP_SYS(io_uring_setup), SCMP_SYS(openat2),
	SCMP_SYS(splice),  SCMP_SYS(sendfile),       SCMP_SYS(sendfile64),
};

/* Libraries make these calls at every start, or for a feature that they can do without. */
static const struct name routine_calls[] = {
	{ "clock_adjtime" }, { "get_robust_list" }, { "io_pgetevents" },   { "kcmp" },
	{ "mbind" },         { "migrate_pages" },   { "move_pages" },      { "name_to_handle_at" },
	{ "set_mempolicy" }, { "setfsgid" },        { "setfsuid" },        { "setgroups" },
	{ "statmount" },     { "vmsplice" },        { "process_madvise" }, { 0 },
};

const struct seccomp_watch *observed_calls(struct oci_arena *arena, unsigned permits)
{
	struct seccomp_watched_calls calls = { 0 };
	for (const struct form *form = forms; form < forms + COUNT(forms); form++) {
		/* The C library makes fstat as such a call, with an empty path. */
		bool may_lack_path = form->action != OPENS && form->flags != NONE;
		if (form->number >= 0)
			list_add(arena, &calls,
				 { form->number, may_lack_path ? (uint8_t)form->flags : 0,
				   may_lack_path ? AT_EMPTY_PATH : 0 });
	}
	for (size_t i = 0; i < COUNT(others); i++)
		if (others[i] >= 0)
			list_add(arena, &calls, { others[i] });
	/* See observe_clone. Threads and ordinary children need not stop. */
	if (tracer_suits(permits))
		list_add(arena, &calls, { SCMP_SYS(clone), CLONE_FLAGS_ARGUMENT, CLONE_THREAD | CSIGNAL });
	struct seccomp_watch *watch = oci_new(arena, struct seccomp_watch, 1);
	*watch = (struct seccomp_watch){ calls,
					 tracer_suits(permits) ? SECCOMP_RET_TRACE : SECCOMP_RET_USER_NOTIF };
	return watch;
}

static struct path_attempt read_opening(uint32_t flags)
{
	if (flags & O_PATH)
		return (struct path_attempt){ PATH_LOOK, .follows = !(flags & O_NOFOLLOW) };
	return (struct path_attempt){
		.use = flags & (O_ACCMODE | O_CREAT | O_TRUNC) ? PATH_WRITE : PATH_READ,
		.follows = !(flags & (O_NOFOLLOW | O_EXCL)),
		.creates = flags & O_CREAT,
		.needs_absence = flags & O_EXCL,
	};
}

static struct path_attempt read_attempt(const struct form *form, const __u64 *args)
{
	uint32_t flags = form->flags == NONE ? 0 : (uint32_t)args[form->flags];
	bool follows = !(flags & AT_SYMLINK_NOFOLLOW);
	switch (form->action) {
	case TESTS:
		return (struct path_attempt){ args[form->path + 1] & W_OK ? PATH_TEST_WRITE : PATH_LOOK,
					      follows };
	case LOOKS:
		return (struct path_attempt){ PATH_LOOK, follows };
	case ENTERS:
		return (struct path_attempt){ PATH_READ, follows };
	case OPENS:
		return read_opening(flags);
	case RUNS:
		return (struct path_attempt){ PATH_RUN, follows };
	case CHANGES:
		return (struct path_attempt){ PATH_WRITE, follows };
	case REMOVES:
		return (struct path_attempt){ PATH_WRITE };
	case MAKES:
		return (struct path_attempt){ PATH_WRITE, .creates = true, .needs_absence = true };
	case REPLACES:
		return (struct path_attempt){ PATH_WRITE, .creates = true };
	default:
		return (struct path_attempt){ PATH_LOOK };
	}
}

/* The kernel gives out the lowest free number, so a table is seldom full unless its last one is taken. */
static bool has_no_free_descriptor(const struct observer *observer)
{
	struct rlimit limit;
	struct stat st;
	if (prlimit((pid_t)observer->notice->call.pid, RLIMIT_NOFILE, NULL, &limit) < 0)
		return false;
	const char *folder = observer_proc_path(observer, "fd");
	for (uint64_t fd = limit.rlim_cur; fd > 0; fd--) {
		char name[64];
		snprintf(name, sizeof(name), "%s/%" PRIu64, folder, fd - 1);
		if (lstat(name, &st) < 0)
			return false;
	}
	return true;
}

static void observe_form(struct observer *observer, const struct form *form)
{
	const __u64 *args = observer->notice->call.data.args;
	const struct sandbox_plan *plan = observer->plan;
	char written[PATH_MAX];
	if (form->action == OPENS && (plan->is_kept || plan->limits.open_files.set) &&
	    has_no_free_descriptor(observer))
		observer_note(observer, (struct sighting){ SIGHTING_OPEN_FILES }, "");
	if (notice_read_path(observer->notice, args[form->path], written) != 0)
		return;
	observe_path(observer, read_attempt(form, args),
		     form->start == NONE ? AT_FDCWD : (int)args[form->start], written);
}

/*
 * LeakSanitizer traces from a child that it keeps from tracers. With no tracer, that child's watched calls
 * fail, so it gives up before it has been refused ptrace.
 */
static void observe_clone(struct observer *observer)
{
	if (observer->notice->call.data.args[CLONE_FLAGS_ARGUMENT] & CLONE_UNTRACED)
		observer_note(observer, (struct sighting){ SIGHTING_CALL, .permit = PERMIT_DEBUGGING },
			      "ptrace");
}

void observe_call(struct observer *observer)
{
	int number = observer->notice->call.data.nr;
	if (number == SCMP_SYS(connect))
		observe_connect(observer);
	if (number == SCMP_SYS(clone))
		observe_clone(observer);
	for (const struct form *form = forms; form < forms + COUNT(forms); form++)
		if (form->number == number)
			observe_form(observer, form);
}

void observe_refusal(struct observer *observer, int error)
{
	const struct seccomp_data *call = &observer->notice->call.data;
	uint64_t args[SECCOMP_ARGUMENTS];
	memcpy(args, call->args, sizeof(args));
	char *known = seccomp_syscall_resolve_num_arch(call->arch, call->nr);
	const char *name = known ? known : oci_format(observer->arena, "%d", call->nr);
	/* Programs ask the kernel's audit and device services whether they are there. */
	bool is_routine = error != EPERM || names_find(routine_calls, name) ||
			  (call->nr == SCMP_SYS(socket) && (int)args[0] == AF_NETLINK);
	observer_note(
		observer,
		(struct sighting){ is_routine ? SIGHTING_FALLBACK : SIGHTING_CALL,
				   .permit = sandbox_permit_for(name, args) & ~observer->plan->permits },
		name);
	free(known);
}
