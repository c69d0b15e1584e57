#include "cli/kept/keep.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "cli/foreground.h"
#include "sandbox/kept/kept.h"
#include "sys/interrupt.h"
#include "sys/task.h"

struct departure {
	struct logger *logger;
	int ready; /* a pipe to the caller's process */
};

/* The parent that counts is the caller's, so it is looked up before the fork. */
struct supervisor *keep_supervise(const struct call *call, const struct sandbox_plan *plan, struct error *err)
{
	struct supervisor *supervisor = foreground_begin(call, false, err);
	if (!supervisor || !plan->die_with_parent || supervisor_watch_parent(supervisor, err) == 0)
		return supervisor;
	sandbox_blame_option(&plan->choices, "dieWithParent", err);
	return NULL;
}

/* Whoever reads the caller's output waits for its end, so the keeper must not hold it open. */
static bool depart(void *context, const char *id)
{
	(void)id;
	struct departure *departure = context;
	logger_flush_warnings(departure->logger);
	scoped_fd ready = fd_take(&departure->ready);
	scoped_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);
	return null >= 0 && streams_install((struct streams){ { null, null, null } }) == 0 &&
	       write(ready, "", 1) == 1;
}

/* A keeper that fails has printed its error itself. If a signal ends us first, it closes the sandbox. */
static int await_keeper(pid_t keeper, int ready, struct error *err)
{
	char byte = 0;
	interrupt_allow();
	if (TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1)
		return 0;
	int status = task_reap(keeper);
	if (WIFEXITED(status) && WEXITSTATUS(status))
		return WEXITSTATUS(status);
	return fail(err, ERROR_PROCESS_DIED, "the keeper %s", task_describe(status).text);
}

int keep_run(const struct call *call, const char *name, struct sandbox *sandbox, struct report *report,
	     struct ending *ending, struct error *err)
{
	struct supervisor *supervisor = keep_supervise(call, sandbox->plan, err);
	int ends[2];
	if (!supervisor)
		return -1;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe");
	pid_t keeper = fork();
	fd_drop(&ends[keeper == 0 ? 0 : 1]);
	if (keeper != 0) {
		scoped_fd ready = ends[0];
		if (keeper < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot start the keeper");
		report_close(report);
		call->logger->held_warnings.count = 0;
		return await_keeper(keeper, ready, err);
	}

	setsid();
	struct departure departure = { call->logger, ends[1] };
	struct kept_request request = { name, .client = -1, report->fd >= 0, depart, &departure };
	return kept_run(supervisor, sandbox, &request, ending, err) < 0 ? -1 : ending_exit_status(ending);
}
