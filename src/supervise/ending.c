#include "supervise/ending.h"

#include <signal.h>
#include <sys/wait.h>

enum { STATUS_TIMEOUT = 124, STATUS_BY_SIGNAL = 128 };

int ending_exit_status(const struct ending *ending)
{
	if (ending->limit)
		return ending->limit == LIMIT_TIMEOUT ? STATUS_TIMEOUT : STATUS_BY_SIGNAL + SIGKILL;
	return WIFSIGNALED(ending->status) ? STATUS_BY_SIGNAL + WTERMSIG(ending->status)
					   : WEXITSTATUS(ending->status);
}
