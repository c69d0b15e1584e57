#include "cli/foreground.h"

#include "supervise/container_job.h"
#include "sys/interrupt.h"

/* These are static so that foreground_end can restore the terminal even when memory runs out. */
static struct supervisor supervisor;
static struct container_job job;
static bool supervising;

struct supervisor *foreground_begin(const struct call *call, bool subreaper, struct error *err)
{
	supervising = supervisor_open(&supervisor, call->rt->arena, subreaper, err) == 0;
	return supervising ? &supervisor : NULL;
}

static int start_and_wait(const struct call *call, struct container *container, struct ending *ending,
			  struct error *err)
{
	if (container && interrupt_check(err) < 0)
		return -1;
	if (job.job.request.plan.die_with_parent && supervisor_watch_parent(&supervisor, err) < 0)
		return -1;
	if (container && container_start_locked(container, err) < 0)
		return -1;
	logger_flush_warnings(call->logger);
	if (supervisor_wait(&supervisor, &job.job, ending, err) < 0)
		return -1;
	return ending_exit_status(ending);
}

int foreground_run(const struct call *call, struct container *container, struct child *init,
		   struct ending *ending, struct error *err)
{
	struct ending unmeasured;
	if (container_job_begin(&job, &supervisor.loop, init, ending != NULL, err) < 0)
		return -1;
	int status = start_and_wait(call, container, ending ? ending : &unmeasured, err);
	container_job_close(&job);
	return status;
}

int foreground_wait(const struct call *call, struct child *child, struct error *err)
{
	return foreground_run(call, NULL, child, NULL, err);
}

void foreground_discard(struct container *container)
{
	struct error err = { 0 };
	if (container_discard(container, &err) < 0)
		log_warning(container->rt->log, "container %s was not deleted: %s", container->id,
			    err.message);
}

int foreground_account(const struct call *call, const struct report *report, const struct ending *ending,
		       int status, struct error *err)
{
	const char *operation = call->logger->operation;
	foreground_end(); /* the report may go to the terminal */
	if (status >= 0)
		return report_write(call->rt->arena, report, ending, operation, NULL, err) < 0 ? -1 : status;
	report_write(call->rt->arena, report, ending, operation, err, &(struct error){ 0 });
	return -1;
}

void foreground_end(void)
{
	if (supervising)
		supervisor_close(&supervisor);
	supervising = false;
}
