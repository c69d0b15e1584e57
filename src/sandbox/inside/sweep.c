#include "sandbox/inside/sweep.h"

#include <fcntl.h>
#include <signal.h>

#include "sys/family.h"
#include "sys/fd.h"

struct sparing {
	bool (*is_spared)(const void *context, pid_t pid);
	const void *context;
};

/* Each is killed as soon as it is found, so that the pass catches up with one that keeps forking away. */
static bool kill_unless_spared(void *context, pid_t pid)
{
	const struct sparing *sparing = context;
	if (sparing->is_spared && sparing->is_spared(sparing->context, pid))
		return false;
	/* What `cleat exec` has left is in a Landlock domain of its own, and part of no command's tree. */
	return kill(pid, SIGKILL) == 0 || errno != EPERM;
}

int sweep(bool (*is_spared)(const void *context, pid_t pid), const void *context)
{
	scoped_arena arena = { 0 };
	struct family family = family_of(&arena, getpid());
	scoped_fd proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (proc < 0)
		return -1;
	return family_extend(&family, proc, kill_unless_spared, &(struct sparing){ is_spared, context });
}
