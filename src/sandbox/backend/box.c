#include "sandbox/backend/box.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "container/state/keeper_lock.h"
#include "sandbox/backend/namespaces_errors.h"
#include "sys/text/number.h"

/* A container's id goes on with the keeper's pid, a dash and a random number. */
#define ID_PREFIX "cleat-sandbox-"

/* procfs belongs to the machine's root, so its owner is that user's id in whatever user namespace this is. */
static int find_host_root(const struct runtime *rt, bool *is_host_root, struct error *err)
{
	struct stat st = { 0 };
	if (rt->host.in_user_namespace && fstat(rt->proc, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine /proc");
	*is_host_root = st.st_uid == rt->host.uid && st.st_uid != OVERFLOW_ID;
	return 0;
}

int box_begin(struct box *box, struct runtime *rt, const struct sandbox_plan *plan, struct error *err)
{
	*box = (struct box){ rt, plan, { rt->host.uid, rt->host.gid }, .orders = -1 };
	return find_host_root(rt, &box->caller.is_host_root, err);
}

const char *box_describe(void *context)
{
	const struct box *box = context;
	return oci_write(box->rt->arena, &oci_config_schema, &box->config, OCI_INDENTED).bytes;
}

/* An id with this process's own pid is from an earlier process that had the same one. */
static bool is_abandoned(const char *id)
{
	uint64_t keeper = 0;
	if (strncmp(id, ID_PREFIX, strlen(ID_PREFIX)) != 0)
		return false;
	id += strlen(ID_PREFIX);
	if (!number_scan(&id, INT_MAX, &keeper) || *id != '-')
		return false;
	return (pid_t)keeper == getpid() || (kill((pid_t)keeper, 0) < 0 && errno == ESRCH);
}

/* In a frozen v1 cgroup even a process that has been killed stays, until a forced delete thaws it. */
static bool is_frozen(struct runtime *rt, const char *id)
{
	scoped_container container = CONTAINER(rt, id);
	struct error ignored = { 0 };
	return store_open(&container, STORE_LOOK, &ignored) == 0 &&
	       cgroup_is_frozen(&container.record.cgroup, &ignored) > 0;
}

/* Most containers are no kept sandboxes, and the look at the lock spares reading their records. */
static bool may_have_lost_keeper(const struct runtime *rt, const char *id)
{
	scoped_fd lock = keeper_lock_open(AT_FDCWD, oci_format(rt->arena, "%s/%s", rt->root, id));
	return lock >= 0 && keeper_lock_is_free(lock, 0);
}

static void delete_if_keeper_is_lost(struct runtime *rt, const char *id)
{
	scoped_container container = CONTAINER(rt, id);
	container_discard_abandoned(&container);
}

/*
 * When a keeper is killed its sandbox's processes die with it, but the state and the cgroups stay. Whatever
 * cannot be deleted now is tried again by the next sandbox. name is the id that is wanted, or null.
 */
static void delete_abandoned(struct runtime *rt, const char *name)
{
	struct oci_strings ids = { 0 };
	struct error err = { 0 };
	store_list(rt, &ids, &err);
	for_each(id, ids) {
		if ((name && strcmp(*id, name) == 0) || may_have_lost_keeper(rt, *id))
			delete_if_keeper_is_lost(rt, *id);
		else if (is_abandoned(*id) && container_delete(rt, *id, is_frozen(rt, *id), &err) < 0)
			log_debug(rt->log, "the abandoned sandbox %s stays: %s", *id, err.message);
	}
}

/* Even root does without a cgroup that no limit needs, as it must inside a container that may make none. */
static void choose_cgroup_manager(const struct box *box)
{
	const struct sandbox_limits *limits = &box->plan->limits;
	if (box->rt->cgroup_manager == CGROUP_MANAGER_CGROUPFS)
		box->rt->rootless = ROOTLESS_YES;
	if (!limits->memory.set && !limits->pids.set && !limits->cpu_time.set && !box->measures &&
	    !box->plan->is_kept)
		box->rt->cgroup_manager = CGROUP_MANAGER_DISABLED;
}

static bool has_user_systemd(const struct runtime *rt)
{
	return cgroup_systemd_built && rt->host.uid != 0 && rt->xdg_runtime_dir &&
	       access(oci_format(rt->arena, "%s/systemd/private", rt->xdg_runtime_dir), F_OK) == 0;
}

static int create_container(struct box *box, const struct create_options *options, struct error *err)
{
	box->container = CONTAINER(box->rt, options->id);
	box->init = CHILD_NONE;
	if (container_create(&box->container, options, &box->init, err) == 0)
		return 0;
	container_close(&box->container);
	return -1;
}

/* A user who has no cgroup of their own for a limit may still get one from their systemd. */
static int create_with_any_cgroup(struct box *box, const struct create_options *options, struct error *err)
{
	struct runtime *rt = box->rt;
	if (create_container(box, options, err) == 0)
		return 0;
	if (rt->cgroup_manager != CGROUP_MANAGER_CGROUPFS || !namespaces_lacks_cgroup(err) ||
	    !has_user_systemd(rt))
		return -1;
	*err = (struct error){ 0 };
	rt->cgroup_manager = CGROUP_MANAGER_SYSTEMD;
	return create_container(box, options, err);
}

/*
 * A later command may ask for a limit, so a kept sandbox takes any cgroup that it can get. Without a limit,
 * the lack of one would be no error from which to go on to systemd, so here systemd is asked first.
 */
static int create_kept_container(struct box *box, const struct create_options *options, struct error *err)
{
	struct runtime *rt = box->rt;
	if (rt->cgroup_manager == CGROUP_MANAGER_CGROUPFS && has_user_systemd(rt)) {
		rt->cgroup_manager = CGROUP_MANAGER_SYSTEMD;
		if (create_container(box, options, &(struct error){ 0 }) == 0)
			return 0;
		rt->cgroup_manager = CGROUP_MANAGER_CGROUPFS;
	}
	return create_with_any_cgroup(box, options, err);
}

void box_close(void *context)
{
	struct box *box = context;
	struct error err = { 0 };
	if (box->job)
		container_job_close(box->job);
	if (container_discard(&box->container, &err) < 0)
		log_warning(box->rt->log, "container %s was not deleted: %s", box->container.id, err.message);
	child_close(&box->init);
	container_close(&box->container);
	fd_drop(&box->orders);
}

int box_make_orders(struct box *box, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a socket pair");
	box->orders = ends[0];
	return ends[1];
}

static int name_and_create(struct box *box, const struct sandbox_opening *opening,
			   struct launch_options launch, struct error *err)
{
	struct oci_arena *arena = box->rt->arena;
	uint32_t random = 0;
	if (opening->name && strncmp(opening->name, ID_PREFIX, strlen(ID_PREFIX)) == 0) {
		suggest(err, "choose another");
		return fail(err, ERROR_INVALID_VALUE, "names that start with " ID_PREFIX " are cleat's own");
	}
	if (getrandom(&random, sizeof(random), GRND_INSECURE) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot draw an id for the sandbox");
	/* Another state folder may have a sandbox of the same name, so the cgroups never go by that. */
	const char *unique = oci_format(arena, ID_PREFIX "%d-%08" PRIx32, getpid(), random);
	struct create_options options = {
		.id = opening->name ? opening->name : unique,
		.bundle = "/",
		.launch = launch,
		.text = oci_write(arena, &oci_config_schema, &box->config, OCI_COMPACT),
		.cgroup_name = unique,
		.is_kept_sandbox = box->plan->is_kept,
	};

	options.launch.desk = opening->desk;
	box->measures = opening->measures;
	choose_cgroup_manager(box);
	delete_abandoned(box->rt, opening->name);
	int result = box->plan->is_kept ? create_kept_container(box, &options, err)
					: create_with_any_cgroup(box, &options, err);
	return result < 0 ? namespaces_reword(box->plan, &box->config, err) : 0;
}

int box_open(struct box *box, const struct sandbox_opening *opening, struct launch_options launch,
	     struct error *err)
{
	if (name_and_create(box, opening, launch, err) == 0)
		return 0;
	fd_drop(&box->orders);
	return -1;
}

struct sandbox_entrance box_entrance(void *context)
{
	struct box *box = context;
	return (struct sandbox_entrance){ box->container.id, box->container.dir, box->orders, &box->init,
					  "" };
}

void box_reword(const void *context, const struct sandbox_plan *plan, struct error *err)
{
	const struct box *box = context;
	namespaces_reword(plan, &box->config, err);
}

struct job *box_spawn(void *context, struct loop *loop, struct error *err)
{
	struct box *box = context;
	struct container_job *job = oci_new(box->rt->arena, struct container_job, 1);
	if (container_job_begin(job, loop, &box->init, box->measures, err) < 0)
		return NULL;
	box->job = job;
	if (container_start_locked(&box->container, err) < 0) {
		namespaces_reword(box->plan, &box->config, err);
		return NULL;
	}
	return &job->job;
}
