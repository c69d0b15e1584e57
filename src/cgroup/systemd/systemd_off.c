/* Stands in for the systemd driver after `configure --without-systemd`. */
#include "cgroup/systemd/systemd.h"

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

const bool cgroup_systemd_built = false;

static int refuse(struct error *err)
{
	suggest(err, "use --cgroup-manager=cgroupfs, or a build with systemd support");
	return fail(err, ERROR_NOT_BUILT_IN, "this cleat was built without the systemd cgroup driver");
}

int cgroup_systemd_plan(struct oci_arena *arena, const struct cgroup_request *request,
			struct cgroup_plan *plan, struct error *err)
{
	return refuse(err);
}

const char *cgroup_systemd_locate(struct oci_arena *arena, const struct cgroup_plan *plan,
				  struct cgroup_record *record, struct error *err)
{
	refuse(err);
	return NULL;
}

int cgroup_systemd_start(struct oci_arena *arena, const struct cgroup_plan *plan,
			 const struct cgroup_record *record, pid_t pid, struct error *err)
{
	return refuse(err);
}

int cgroup_systemd_update(const struct cgroup_record *record, const struct cgroup_limits *limits,
			  const struct cgroup_devices *devices, struct error *err)
{
	return refuse(err);
}

/*
 * These two succeed, so that a container made by a build with systemd support can still be entered and
 * deleted. systemd drops an empty scope by itself.
 */
int cgroup_systemd_join_user_manager(struct oci_arena *arena, int proc, const struct cgroup_record *record,
				     struct error *err)
{
	return 0;
}

int cgroup_systemd_stop(const struct cgroup_record *record, struct error *err)
{
	return 0;
}
/* NOLINTEND(misc-unused-parameters) */
