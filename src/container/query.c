/* state, list, ps and events, which only look at containers. They take no lock, so hooks may use them. */
#include <pwd.h>
#include <sys/stat.h>

#include "container/container.h"
#include "container/state/status.h"
#include "libocispec/list.h"
#include "sys/family.h"
#include "sys/fd.h"

static int look(struct container *container, enum status *status, struct error *err)
{
	if (store_open(container, STORE_LOOK, err) < 0)
		return -1;
	return container_status(container, status, err);
}

int container_state(struct runtime *rt, const char *id, struct oci_state *state, struct error *err)
{
	scoped_container container = CONTAINER(rt, id);
	enum status status = STATUS_STOPPED;
	if (look(&container, &status, err) < 0)
		return -1;
	*state = container_describe(&container, status);
	state->owner = "";
	return 0;
}

/* The latest owner that was looked up. Most containers of one list have the same. */
struct owner {
	uid_t uid;
	const char *name;
};

static const char *owner_name(const struct container *container, struct owner *last)
{
	struct stat st;
	if (fstat(container->dir, &st) < 0)
		return "";
	if (!last->name || last->uid != st.st_uid) {
		const struct passwd *user = getpwuid(st.st_uid);
		last->uid = st.st_uid;
		last->name = user ? oci_format(container->rt->arena, "%s", user->pw_name)
				  : oci_format(container->rt->arena, "#%u", st.st_uid);
	}
	return last->name;
}

int container_list(struct runtime *rt, struct container_states *states, struct error *err)
{
	struct oci_strings ids;
	if (store_list(rt, &ids, err) < 0)
		return -1;
	*states = (struct container_states){ 0 };
	struct owner owner = { 0 };
	for_each(id, ids) {
		scoped_container container = CONTAINER(rt, *id);
		enum status status = STATUS_STOPPED;
		struct error problem = { 0 };
		if (look(&container, &status, &problem) == 0) {
			struct oci_state state = container_describe(&container, status);
			state.owner = owner_name(&container, &owner);
			list_add(rt->arena, states, state);
		} else if (problem.number != ENOENT) { /* ENOENT means that it was deleted meanwhile */
			log_warning(rt->log, "%s%s%s", problem.message, *problem.remedy ? "; " : "",
				    problem.remedy);
		}
	}
	return 0;
}

static int need_cgroup(const struct container *container, struct error *err)
{
	if (container->record.cgroup.dirs.count)
		return 0;
	suggest(err, "create it as root, or in a cgroup that is delegated to you");
	return fail(err, ERROR_NO_CGROUP, "container %s has no cgroup to keep track of its processes",
		    container->id);
}

struct pid_listing {
	struct oci_arena *arena;
	struct cgroup_pids *pids;
};

static bool list_pid(void *context, pid_t pid)
{
	const struct pid_listing *listing = context;
	list_add(listing->arena, listing->pids, pid);
	return true;
}

/* Every command of a kept sandbox descends from its init, so they can be found without a cgroup. */
static int list_family(const struct container *container, struct cgroup_pids *pids, struct error *err)
{
	enum { MOST_PASSES = 8 };
	struct pid_listing listing = { container->rt->arena, pids };
	struct family family = family_of(listing.arena, container->record.pid);
	int joined = list_pid(&listing, container->record.pid);
	for (int pass = 0; joined > 0 && pass < MOST_PASSES; pass++)
		joined = family_extend(&family, container->rt->proc, list_pid, &listing);
	return joined < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot read /proc") : 0;
}

int container_pids(struct runtime *rt, const char *id, struct cgroup_pids *pids, struct error *err)
{
	scoped_container container = CONTAINER(rt, id);
	enum status status = STATUS_STOPPED;
	*pids = (struct cgroup_pids){ 0 };
	if (look(&container, &status, err) < 0)
		return -1;
	int any = status == STATUS_STOPPED ? container_may_have_leftovers(&container, err)
					   : container.record.pid != 0;
	if (any <= 0)
		return any;
	if (container.record.kept && !container.record.cgroup.dirs.count)
		return list_family(&container, pids, err);
	if (need_cgroup(&container, err) < 0)
		return -1;
	return cgroup_list_pids(rt->arena, &container.record.cgroup, pids, err);
}

int container_follow(struct runtime *rt, const char *id, struct record *record, int *pidfd,
		     struct request_reader *requests, struct error *err)
{
	scoped_container container = CONTAINER(rt, id);
	enum status status = STATUS_STOPPED;
	if (look(&container, &status, err) < 0)
		return -1;
	if (status == STATUS_STOPPED || status == STATUS_CREATING)
		return status_refuse(&container, status, "watch", err);
	if (requests && request_reader_open(&container, requests, err) < 0)
		return -1;
	if ((!requests || requests->file < 0) && need_cgroup(&container, err) < 0)
		return -1;
	*record = container.record;
	*pidfd = fd_take(&container.pidfd);
	return 0;
}
