#include "container/child/slice.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "config/process/scheduling.h"

enum { SHORTEST_SLICE_NS = 100000 };

void slice_shorten(void)
{
	struct scheduler_plan attributes = { 0 };
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) < 0 ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.runtime = SHORTEST_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}
