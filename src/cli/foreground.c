#include "cli/foreground.h"

#include <sys/wait.h>

#include "lifecycle/supervise.h"

/* Static, so that the terminal can be restored even when memory runs out. */
static struct supervisor supervisor;
static bool supervising;

int foreground_begin(bool subreaper, struct error *err)
{
	supervising = supervise_begin(&supervisor, subreaper, err) == 0;
	return supervising ? 0 : -1;
}

int foreground_wait(const struct call *call, const struct child *child, struct error *err)
{
	report_warnings(call->report);
	int status = 0;
	if (supervise_wait(&supervisor, child, &status, err) < 0)
		return -1;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void foreground_end(void)
{
	if (supervising)
		supervise_end(&supervisor);
	supervising = false;
}
