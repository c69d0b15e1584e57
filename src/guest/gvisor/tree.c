#include "guest/gvisor/tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "guest/gvisor/bundle.h"
#include "guest/gvisor/identity.h"
#include "sys/file.h"
#include "sys/text/number.h"

static int cgroups = -1;
static uint64_t pids_of_all;

int tree_set_up(uint64_t pids, struct error *err)
{
	pids_of_all = pids;
	if (mount("cgroup", BUNDLE_CGROUPS, "cgroup", 0, "pids") == 0 && chmod(BUNDLE_CGROUPS, 0700) == 0 &&
	    chown(BUNDLE_CGROUPS, IDENTITY_AGENT, IDENTITY_AGENT) == 0)
		cgroups = open(BUNDLE_CGROUPS, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return cgroups < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot mount the guest's cgroups") : 0;
}

struct wall_tree *tree_make(struct oci_arena *arena, uint64_t number, const struct order_settings *settings,
			    struct error *err)
{
	(void)settings;
	struct wall_tree *tree = oci_new(arena, struct wall_tree, 1);
	tree->folder = oci_format(arena, "command-%" PRIu64, number);
	tree->members = oci_format(arena, "%s/cgroup.procs", tree->folder);
	if (mkdirat(cgroups, tree->folder, 0755) < 0) {
		error_set(err, ERROR_SYSTEM, errno, NULL, "cannot make a cgroup in the guest");
		return NULL;
	}
	return tree;
}

/*
 * runsc of July 2024 checks pids.max for only some forks, so RLIMIT_NPROC is the limit, on all commands
 * together. It counts the agent, but not the first process of each command.
 */
int tree_enter(const struct wall_tree *tree, struct error *err)
{
	char pid[16];
	snprintf(pid, sizeof(pid), "%d", getpid());
	if (file_set(cgroups, tree->members, pid) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot enter a cgroup of the guest");
	if (pids_of_all && setrlimit(RLIMIT_NPROC, &(struct rlimit){ pids_of_all, pids_of_all }) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "pids", "cannot set it");
	return 0;
}

/* A pid on each line, or null if they cannot be read. */
static const char *read_members(struct oci_arena *arena, const struct wall_tree *tree)
{
	struct oci_text text;
	return file_read(arena, cgroups, tree->members, OCI_MAX_SIZE, &text) < 0 ? NULL : text.bytes;
}

static bool next_member(const char **cursor, pid_t *pid)
{
	uint64_t number = 0;
	if (!*cursor || !number_scan(cursor, INT_MAX, &number))
		return false;
	*cursor += **cursor == '\n';
	*pid = (pid_t)number;
	return true;
}

void tree_kill(struct wall_tree *tree)
{
	scoped_arena arena = { 0 };
	pid_t pid = 0;
	for (const char *cursor = read_members(&arena, tree); next_member(&cursor, &pid);)
		if (pid > 1)
			kill(pid, SIGKILL);
}

bool tree_is_empty(struct wall_tree *tree)
{
	scoped_arena arena = { 0 };
	const char *members = read_members(&arena, tree);
	return members && !*members;
}

bool tree_holds(const struct wall_tree *tree, pid_t pid)
{
	scoped_arena arena = { 0 };
	pid_t member = 0;
	for (const char *cursor = read_members(&arena, tree); next_member(&cursor, &member);)
		if (member == pid)
			return true;
	return false;
}

void tree_remove(struct wall_tree *tree)
{
	unlinkat(cgroups, tree->folder, AT_REMOVEDIR);
}
