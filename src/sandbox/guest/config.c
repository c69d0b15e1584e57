#include "sandbox/guest/config.h"

#include <string.h>

#include "config/mount/contents.h"
#include "config/supervision.h"
#include "libocispec/list.h"
#include "sys/text/path.h"
#include "sys/text/strings.h"

/* The guest mounts filesystems of its own on these, unless a share takes their place. */
static const char *const own_folders[] = { "/proc", "/dev", "/sys", "/tmp", "/var/tmp" };
static const char *const scratch_folders[] = { "/tmp", "/var/tmp", "/dev/shm" };

/* The default parts of /sys describe the host's processors, and the guest has its own. */
static bool is_for_guest(const struct view_bind *bind)
{
	return bind->given || !path_below(bind->destination, "/sys");
}

static bool is_own(const struct view *view, const char *folder)
{
	return !view_bind_holding(view, folder);
}

static bool is_covered(const struct view *view, const struct view_bind *bind)
{
	const char *folder = NULL;
	for (size_t i = 0; i < COUNT(own_folders); i++)
		if (path_below(bind->destination, own_folders[i]) && is_own(view, own_folders[i]))
			folder = own_folders[i];
	/* One that lies in another share shows again along with that. */
	for_each(other, view->binds)
		if (other != bind && is_for_guest(other) && path_below(bind->destination, other->destination))
			return false;
	return folder;
}

void guest_describe(struct oci_arena *arena, const struct box *box, struct guest_spec *spec)
{
	const struct sandbox_plan *plan = box->plan;
	spec->uid = namespaces_id_inside(&box->caller, box->caller.uid);
	spec->gid = namespaces_id_inside(&box->caller, box->caller.gid);
	spec->umask = plan->command.umask;
	spec->memory = plan->limits.memory.value;
	spec->pids = plan->limits.pids.value;
	spec->scratch_size = plan->limits.scratch_size;
	spec->host_network = plan->network == NETWORK_HOST;
	spec->has_relay = plan->traffic.rules.count;
	spec->has_doctor = plan->desk.is_open;
	for_each(fd, plan->command.passed_fds)
		list_add(arena, &spec->passed_fds, (uint32_t)*fd);
	for (size_t i = 0; i < COUNT(scratch_folders); i++)
		if (is_own(&plan->view, scratch_folders[i]))
			list_add(arena, &spec->scratch, scratch_folders[i]);
	for_each(bind, plan->view.binds)
		if (is_for_guest(bind) && is_covered(&plan->view, bind))
			list_add(arena, &spec->covered, bind->destination);
	for_each(rule, plan->traffic.rules)
		if (rule_is_for_loopback(rule))
			for_each(port, rule->ports)
				list_add(arena, &spec->loopback_ports, *port);
	for_each(publication, plan->traffic.publications)
		list_add(arena, &spec->published, publication->inside);
}

/* The plan of the container itself: its command is the monitor, and its view holds the guest's. */
static struct sandbox_plan plan_outside(struct oci_arena *arena, const struct guest_outfit *outfit)
{
	const struct sandbox_plan *inner = outfit->box->plan;
	struct sandbox_plan plan = *inner;
	plan.command = (struct sandbox_command){ .cwd = "/" };
	list_add(arena, &plan.command.args, GUEST_PROGRAM);
	list_add(arena, &plan.command.env, "PATH=/usr/sbin:/usr/bin:/sbin:/bin");
	plan.permits = 0;
	plan.account = (struct sandbox_account){ 0 };
	plan.traffic = (struct network_plan){ 0 };
	plan.desk = (struct desk_plan){ 0 };
	plan.is_kept = false;

	plan.limits = (struct sandbox_limits){
		.timeout = inner->limits.timeout,
		.cpu_time = inner->limits.cpu_time,
		.memory = { inner->limits.memory.set, inner->limits.memory.value + outfit->extra_memory },
		.pids = { inner->limits.pids.set, outfit->host_processes },
		.cpus = inner->limits.cpus,
	};
	plan.view = (struct view){ .devices = outfit->tools.devices, .hides_files = inner->view.hides_files };
	for_each(bind, outfit->tools.binds)
		list_add(arena, &plan.view.binds, *bind);
	for_each(mask, inner->view.masks)
		list_add(arena, &plan.view.masks,
			 path_below(*mask, "/proc") ? *mask : oci_format(arena, GUEST_VIEW "%s", *mask));
	return plan;
}

struct oci_config guest_config(struct oci_arena *arena, const struct guest_outfit *outfit)
{
	const struct box *box = outfit->box;
	struct sandbox_plan outer = plan_outside(arena, outfit);
	struct sandbox_plan inner = *box->plan;
	inner.view = (struct view){ .masks = inner.view.masks };
	for_each(bind, box->plan->view.binds)
		if (is_for_guest(bind))
			list_add(arena, &inner.view.binds, *bind);

	struct oci_config config = namespaces_frame(arena, &outer, &box->caller);
	/* With no size by that name, the keeper does not take it for the command's scratch space. */
	list_add(arena, &config.mounts,
		 { "/tmp", "tmpfs", "tmpfs",
		   strings_split(arena, "nosuid nodev mode=1777 nr_blocks=4096 nr_inodes=1024", " ") });
	namespaces_add_view(arena, &outer, &box->caller, "", &config);
	namespaces_add_view(arena, &inner, &box->caller, GUEST_VIEW, &config);
	for (size_t i = 0; i < COUNT(own_folders); i++)
		list_add(arena, &config.annotations,
			 { oci_format(arena, ANNOTATION_FOLDER GUEST_VIEW "%s", own_folders[i]), "755" });
	list_add(arena, &config.annotations, { ANNOTATION_NO_EXEC, "true" });
	list_add(arena, &config.annotations,
		 { ANNOTATION_FILE GUEST_SPEC,
		   oci_write(arena, &guest_spec_schema, &outfit->spec, OCI_COMPACT).bytes });
	return config;
}
