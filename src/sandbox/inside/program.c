#include "sandbox/inside/program.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include "config/process/environment.h"
#include "config/process/program.h"
#include "container/child/place.h"
#include "libocispec/list.h"
#include "sandbox/inside/transfer.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/task.h"

/* The file belongs to us only while we may be traced. Meanwhile init's shield still keeps tracers out. */
static int volunteer_for_oom(struct error *err)
{
	if (prctl(PR_SET_DUMPABLE, 1L, 0L, 0L, 0L) < 0 ||
	    file_set(AT_FDCWD, "/proc/self/oom_score_adj", "1000") < 0 ||
	    prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set the command's out-of-memory score");
	return 0;
}

static int take_streams(const struct program_start *start, struct error *err)
{
	struct streams streams = start->order.streams;
	struct fd_list kept = start->passed_fds;
	list_add(start->arena, &kept, start->outcome);
	for (size_t i = 0; i < STREAM_COUNT; i++)
		if (streams.fds[i] < 0)
			streams.fds[i] = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (streams_install(streams) < 0 || fd_close_others(STREAM_COUNT, kept.items, kept.count) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot give the command its streams");
	return 0;
}

/* The hard limit is the same as the soft one, so that the command cannot raise it. */
static int set_limit(int resource, struct oci_u64 limit, const char *key, struct error *err)
{
	if (!limit.set ||
	    setrlimit((__rlimit_resource_t)resource, &(struct rlimit){ limit.value, limit.value }) == 0)
		return 0;
	suggest(err, "make the sandbox with that limit, or from a process with a higher hard limit");
	return fail_errno_at(err, ERROR_HOST, key, "cannot set it");
}

static int set_limits(const struct program_start *start, struct error *err)
{
	const struct order_settings *settings = &start->order.settings;
	if (setrlimit(RLIMIT_NOFILE, &start->open_files) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot restore the limit on descriptors");
	if (rlimits_set(start->rlimits, err) < 0)
		return -1;
	if (set_limit(RLIMIT_STACK, settings->stack, "stack", err) < 0)
		return -1;
	if (set_limit(RLIMIT_FSIZE, settings->file_size, "fileSize", err) < 0)
		return -1;
	return set_limit(RLIMIT_NOFILE, settings->open_files, "openFiles", err);
}

static int enter(const struct program_start *start, struct error *err)
{
	const struct order *order = &start->order;
	if (cgroup_enter(&order->cgroups, err) < 0)
		return -1;
	if (order->settings.dies_first && volunteer_for_oom(err) < 0)
		return -1;
	if (take_streams(start, err) < 0)
		return -1;
	if (place_lead_group((struct program_place){ order->settings.has_terminal }, err) < 0)
		return -1;
	if (chdir(order->cwd) == 0)
		return 0;
	if (errno == ENOENT)
		suggest(err, "check the name, or create it first");
	return fail_errno_at(err, ERROR_PATH_UNUSABLE, "process.cwd", "cannot enter %s", order->cwd);
}

static int execute(const struct program_start *start, struct error *err)
{
	const struct order *order = &start->order;
	const char *path =
		program_find(start->arena, order->args.items[0], environment_get(&order->env, "PATH"), err);
	if (!path || set_limits(start, err) < 0)
		return -1;
	/* The actions are the defaults already: init has reset them, and a guest's agent never had others. */
	if (task_unblock_signals() < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot unblock the signals");
	execve(path, (char *const *)order->args.items, (char *const *)order->env.items);
	return program_fail(start->arena, path, order->cwd, err);
}

static int carry_out(const struct program_start *start, struct error *err)
{
	const struct order *order = &start->order;
	if (enter(start, err) < 0)
		return -1;
	if (order->settings.kind == ORDER_EXECUTE)
		return execute(start, err);
	if (order->settings.kind == ORDER_READ_FILE)
		return transfer_read(start->arena, order->args.items[0], err);
	if (set_limit(RLIMIT_FSIZE, order->settings.file_size, "fileSize", err) < 0)
		return -1;
	return transfer_write(start->arena, order->args.items[0], order->settings.mode, err);
}

void program_run(const struct program_start *start)
{
	struct error err = { 0 };
	if (carry_out(start, &err) == 0)
		_exit(0);
	fd_write_all(start->outcome, &err, sizeof(err));
	_exit(1);
}
