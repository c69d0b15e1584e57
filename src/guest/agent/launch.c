#include "guest/agent/launch.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "guest/agent/keys.h"
#include "libocispec/list.h"
#include "sandbox/inside/program.h"
#include "sys/task.h"

/*
 * Every descriptor first moves above all the wanted numbers, so that none is overwritten. The agent's own are
 * closed while we are still root, and so out of other commands' reach.
 */
static int place_descriptors(const struct launch *launch, struct program_start *start)
{
	int lowest = STREAM_COUNT;
	for_each(fitting, launch->fittings->list)
		lowest = MAX(lowest, fitting->number + 1);
	struct fd_list moved = { 0 };
	for_each(fitting, launch->fittings->list)
		list_add(launch->arena, &moved, fcntl(fitting->theirs, F_DUPFD_CLOEXEC, lowest));
	list_add(launch->arena, &moved, fcntl(start->outcome, F_DUPFD_CLOEXEC, lowest));
	if (fd_list_has(moved, -1))
		return -1;
	start->outcome = *list_last(&moved);
	if (fd_close_others(STREAM_COUNT, moved.items, moved.count) < 0)
		return -1;
	start->order.streams = (struct streams){ { -1, -1, -1 } };
	for_each(fitting, launch->fittings->list) {
		int fd = moved.items[index_of(fitting, launch->fittings->list)];
		/* Only its owner can open it again, as /dev/stdout. It works as it is even if this fails. */
		(void)!fchown(fd, launch->spec->uid, launch->spec->gid);
		if (fitting->number < STREAM_COUNT)
			start->order.streams.fds[fitting->number] = fd;
		else if (dup2(fd, fitting->number) >= 0)
			list_add(launch->arena, &start->passed_fds, fitting->number);
		else
			return -1;
	}
	return 0;
}

/*
 * The limits that count all processes of a user are left out, as they are about the host's. The others are
 * set only just before execve, so here their hard values are raised where that is needed.
 */
static void inherit_limits(const struct launch *launch, struct program_start *start,
			   struct rlimits_plan *plan)
{
	static const struct rlimit_plan inherited[] = {
		{ "RLIMIT_AS", RLIMIT_AS },       { "RLIMIT_CORE", RLIMIT_CORE },
		{ "RLIMIT_CPU", RLIMIT_CPU },     { "RLIMIT_DATA", RLIMIT_DATA },
		{ "RLIMIT_FSIZE", RLIMIT_FSIZE }, { "RLIMIT_STACK", RLIMIT_STACK },
	};
	for (size_t i = 0; i < COUNT(inherited); i++) {
		struct rlimit_plan *limit = &plan->limits[plan->count++];
		struct rlimit own = { 0 };
		*limit = inherited[i];
		limit->value = launch->limits->values[limit->resource];
		getrlimit((__rlimit_resource_t)limit->resource, &own);
		if (own.rlim_max < limit->value.rlim_max)
			setrlimit((__rlimit_resource_t)limit->resource,
				  &(struct rlimit){ own.rlim_cur, limit->value.rlim_max });
	}
	struct rlimit own = { 0 };
	struct rlimit wanted = launch->limits->values[RLIMIT_NOFILE];
	getrlimit(RLIMIT_NOFILE, &own);
	start->open_files =
		(struct rlimit){ MIN(wanted.rlim_cur, own.rlim_max), MIN(wanted.rlim_max, own.rlim_max) };
}

/* A copy of a file never executes a program, and its memory is the agent's, so it must not be traced. */
static int give_up_privilege(const struct guest_spec *spec)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	if (setresgid(spec->gid, spec->gid, spec->gid) < 0 ||
	    setresuid(spec->uid, spec->uid, spec->uid) < 0 || syscall(SYS_capset, &header, none) < 0)
		return -1;
	return prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
}

static int confine(const struct launch *launch, struct program_start *start, struct error *err)
{
	if (launch->wall->enter_tree(launch->tree, err) < 0)
		return -1;
	if (place_descriptors(launch, start) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot give the command its descriptors");
	if (give_up_privilege(launch->spec) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot give up the guest's privileges");
	return 0;
}

static _Noreturn void become_program(const struct launch *launch, int outcome)
{
	struct rlimits_plan limits = { 0 };
	struct program_start start = { launch->arena, &limits, .order = launch->order, .outcome = outcome };
	struct error err = { 0 };
	/* No kernel chooses its PID 1 when memory runs out. */
	start.order.settings.dies_first = false;
	inherit_limits(launch, &start, &limits);
	if (confine(launch, &start, &err) == 0)
		program_run(&start);
	fd_write_all(start.outcome, &err, sizeof(err));
	_exit(1);
}

static int find_terminal(const struct fittings *fittings)
{
	for_each(fitting, fittings->list)
		if (fitting->number == STDIN_FILENO)
			return fitting->theirs;
	return -1;
}

/* Answers with the program's pid, or a negated errno, and leaves the program for the agent to adopt. */
static _Noreturn void orphan_program(const struct launch *launch, int outcome, int answer)
{
	pid_t self = getpid();
	pid_t program = fork();
	/* A program must not see its parent die. */
	while (program == 0 && getppid() == self)
		sched_yield();
	if (program == 0)
		become_program(launch, outcome);
	fd_write_all(answer, &(pid_t){ program < 0 ? -errno : program }, sizeof(pid_t));
	_exit(0);
}

/*
 * A session loses its terminal when the leader exits, so the leader is not the program. The agent has to be
 * the program's parent all the same, and gVisor ignores CLONE_PARENT.
 */
static _Noreturn void lead_session(const struct launch *launch, int outcome, int answer)
{
	int terminal = find_terminal(launch->fittings);
	pid_t child = setsid() < 0 || ioctl(terminal, TIOCSCTTY, 0) < 0 ? -1 : fork();
	if (child == 0)
		orphan_program(launch, outcome, answer);
	if (child < 0) {
		fd_write_all(answer, &(pid_t){ -errno }, sizeof(pid_t));
		_exit(1);
	}
	fd_close_others(0, &terminal, launch->wall->has_mute_terminals);
	task_reap(child);
	if (launch->wall->has_mute_terminals)
		keys_relay(terminal);
	for (;;)
		pause();
}

static pid_t fork_with_terminal(const struct launch *launch, int outcome, pid_t *leader)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	scoped_fd answer = ends[0];
	pid_t child = fork();
	if (child == 0)
		lead_session(launch, outcome, ends[1]);
	fd_drop(&ends[1]);
	pid_t program = -ESRCH;
	if (child < 0 || read(answer, &program, sizeof(program)) < 0)
		return -1;
	if (program < 0) {
		errno = -program;
		return -1;
	}
	*leader = child;
	return program;
}

int launch_program(const struct launch *launch, struct launched *result, struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe");
	scoped_fd reader = ends[0];
	scoped_fd writer = ends[1];
	pid_t leader = 0;
	pid_t program =
		launch->order.settings.has_terminal ? fork_with_terminal(launch, writer, &leader) : fork();
	if (program == 0)
		become_program(launch, writer);
	if (program < 0 && errno == EAGAIN)
		suggest(err, "end some of the sandbox's processes, or make it with a higher --pids");
	if (program < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start a process in the sandbox");
	*result = (struct launched){ program, leader, fd_take(&reader) };
	return 0;
}
