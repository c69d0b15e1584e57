#include "guest/microvm/trees.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "sys/file.h"
#include "sys/text/number.h"

#define CGROUPS "/sys/fs/cgroup"
#define ALL CGROUPS "/commands"
#define CONTROLLERS "+memory +pids"

enum { LARGEST_FILE = 4096 };

struct wall_tree {
	const char *path;
	uint64_t refused_before; /* forks that the limit for all commands had refused */
};

static int set_file(const char *cgroup, const char *file, const char *value, struct error *err)
{
	scoped_arena arena = { 0 };
	if (file_set(AT_FDCWD, oci_format(&arena, "%s/%s", cgroup, file), value) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set %s in the guest", file);
	return 0;
}

/* The number that follows key, which may be empty, in one of a cgroup's files. */
static struct oci_u64 read_number(const char *cgroup, const char *file, const char *key)
{
	scoped_arena arena = { 0 };
	struct oci_text text;
	struct oci_u64 number = { 0 };
	if (file_read(&arena, AT_FDCWD, oci_format(&arena, "%s/%s", cgroup, file), LARGEST_FILE, &text) < 0)
		return number;
	const char *cursor = strstr(text.bytes, key);
	if (cursor) {
		cursor += strlen(key);
		number.set = number_scan(&cursor, UINT64_MAX, &number.value);
	}
	return number;
}

/* The kernel refuses a limit on processes that is above the most that there can be. */
static int make_cgroup(struct oci_arena *arena, const char *path, uint64_t memory, uint64_t pids,
		       struct error *err)
{
	enum { MOST_PIDS = 4 << 20 };
	if (mkdir(path, 0755) < 0 || chmod(path, 0755) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a cgroup in the guest");
	if (memory && set_file(path, "memory.max", oci_format(arena, "%" PRIu64, memory), err) < 0)
		return -1;
	return pids ? set_file(path, "pids.max", oci_format(arena, "%" PRIu64, MIN(pids, MOST_PIDS)), err)
		    : 0;
}

int trees_prepare(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	if (mount("cgroup2", CGROUPS, "cgroup2", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot mount the guest's cgroups");
	if (set_file(CGROUPS, "cgroup.subtree_control", CONTROLLERS, err) < 0 ||
	    make_cgroup(arena, ALL, spec->memory, spec->pids, err) < 0)
		return -1;
	return set_file(ALL, "cgroup.subtree_control", CONTROLLERS, err);
}

/* A tree with no limit of its own repeats that for all, as Java and Node.js look no further up. */
struct wall_tree *trees_make(struct oci_arena *arena, uint64_t number, const struct order_settings *settings,
			     struct error *err)
{
	struct wall_tree *tree = oci_new(arena, struct wall_tree, 1);
	tree->path = oci_format(arena, ALL "/%" PRIu64, number);
	tree->refused_before = read_number(ALL, "pids.events", "max ").value;
	struct oci_u64 memory = settings->memory.set ? settings->memory : read_number(ALL, "memory.max", "");
	uint64_t pids = settings->pids.set ? settings->pids.value : 0;
	if (make_cgroup(arena, tree->path, memory.value, pids, err) == 0 &&
	    set_file(tree->path, "memory.oom.group", "1", err) == 0)
		return tree;
	trees_remove(tree);
	return NULL;
}

int trees_enter(const struct wall_tree *tree, struct error *err)
{
	return set_file(tree->path, "cgroup.procs", "0", err);
}

void trees_kill(struct wall_tree *tree)
{
	set_file(tree->path, "cgroup.kill", "1", &(struct error){ 0 });
}

bool trees_is_empty(struct wall_tree *tree)
{
	return read_number(tree->path, "cgroup.events", "populated ").value == 0;
}

bool trees_holds(const struct wall_tree *tree, pid_t pid)
{
	scoped_arena arena = { 0 };
	struct oci_text text;
	if (file_read(&arena, AT_FDCWD, oci_format(&arena, "/proc/%d/cgroup", pid), LARGEST_FILE, &text) < 0)
		return false;
	return strcmp(text.bytes, oci_format(&arena, "0::%s\n", tree->path + strlen(CGROUPS))) == 0;
}

/* Before Linux 6.11 a refused fork counts in the cgroup of its process, and since then in that of the limit.
 */
static uint64_t count_refused_forks(const struct wall_tree *tree)
{
	return MAX(read_number(tree->path, "pids.events", "max ").value,
		   read_number(ALL, "pids.events", "max ").value - tree->refused_before);
}

void trees_measure(const struct wall_tree *tree, struct note *end)
{
	end->oom_killed = read_number(tree->path, "memory.events", "oom_kill ").value > 0;
	end->peak_memory = read_number(tree->path, "memory.peak", "");
	end->cpu_time = read_number(tree->path, "cpu.stat", "usage_usec ").value * 1000;
	end->denials[DENIAL_PIDS] = count_refused_forks(tree);
}

void trees_remove(struct wall_tree *tree)
{
	rmdir(tree->path);
}
