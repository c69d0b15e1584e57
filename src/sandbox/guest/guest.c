#include "sandbox/guest/guest.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "commit.h"
#include "config/process/scheduling.h"
#include "libocispec/list.h"
#include "sandbox/guest/config.h"
#include "sandbox/helper.h"
#include "sandbox/passed_fds.h"
#include "sys/text/number.h"
#include "sys/text/path.h"

#define PROGRAM_NAME "cleat-guest"

/* The box comes first, so that the functions of box.h take this too. */
struct guest {
	struct box box;
	const struct guest_kind *kind;
	struct guest_outfit outfit;
};

int guest_refuse(const char *backend, const struct sandbox_choices *choices, const char *key,
		 struct error *err)
{
	suggest(err, "leave it out, or choose another --backend");
	error_set(err, ERROR_UNSAFE, 0, NULL, "the backend %s cannot honour it", backend);
	return sandbox_blame_option(choices, key, err);
}

static int vet_passed_fds(const char *backend, const struct sandbox_plan *plan, struct error *err)
{
	for_each(value, plan->choices.pass_fd) {
		if (passed_fds_is_stream((int)value->number, plan->command.passed_fds))
			continue;
		suggest(err,
			"pass one end of a pipe, a connected stream socket, or a file that is open one way");
		return fail_value(err, ERROR_UNSAFE, value, "the backend %s cannot carry descriptor %d",
				  backend, (int)value->number);
	}
	return 0;
}

/* The default parts of /sys are binds too, but a guest does not get them. */
static bool is_beyond_reach(const struct view *view, const char *mask)
{
	if (path_below(mask, "/sys"))
		return true;
	return strcmp(mask, "/proc/keys") != 0 && !view_bind_holding(view, mask) &&
	       (path_below(mask, "/proc") || path_below(mask, "/dev"));
}

static int vet_plan(const char *backend, const struct sandbox_plan *plan, struct error *err)
{
	if (plan->explains)
		return guest_refuse(backend, &plan->choices, "why", err);
	if (plan->view.devices.count)
		return guest_refuse(backend, &plan->choices, plan->view.devices.items[0].given->key, err);
	/* The guest's /proc and /dev are its kernel's, where nothing outside could hide or share anything. */
	for_each(mask, plan->view.masks)
		if (is_beyond_reach(&plan->view, *mask))
			return guest_refuse(backend, &plan->choices,
					    plan->choices.deny.count ? "deny" : "denyTry", err);
	for_each(bind, plan->view.binds)
		if (bind->given &&
		    (path_below(bind->destination, "/proc") || path_below(bind->destination, "/sys") ||
		     strcmp(bind->destination, "/dev") == 0))
			return guest_refuse(backend, &plan->choices, bind->given->key, err);
	return vet_passed_fds(backend, plan, err);
}

static int vet_command(const void *context, const struct sandbox_plan *command, struct error *err)
{
	const struct guest *guest = context;
	const struct sandbox_plan *kept = guest->box.plan;
	if (!guest->kind->limits_memory_of_command &&
	    command->limits.memory.value != kept->limits.memory.value)
		return guest_refuse(guest->outfit.backend, &command->choices, "memory", err);
	if (!guest->kind->limits_pids_of_command && command->limits.pids.value != kept->limits.pids.value)
		return guest_refuse(guest->outfit.backend, &command->choices, "pids", err);
	return 0;
}

/* The folder beside cleat may be one in which others can make files, such as /tmp. */
static bool is_trusted_program(const char *path)
{
	struct stat st;
	return stat(path, &st) == 0 && S_ISREG(st.st_mode) && (st.st_uid == 0 || st.st_uid == geteuid());
}

/* By now /proc/self/exe no longer leads to cleat's file. A build that is not installed has both programs side
 * by side. */
static const char *find_program(struct oci_arena *arena, struct error *err)
{
	char own[PATH_MAX];
	if (strchr(program_invocation_name, '/') && realpath(program_invocation_name, own)) {
		const char *beside = path_from(arena, path_folder(arena, own), PROGRAM_NAME);
		if (is_trusted_program(beside))
			return beside;
	}
	if (is_trusted_program(PKGLIBEXECDIR "/" PROGRAM_NAME))
		return PKGLIBEXECDIR "/" PROGRAM_NAME;
	suggest(err, "install it with `make install`, or put it beside cleat and run that by its path");
	error_set(err, ERROR_NO_ISOLATION, 0, NULL, PKGLIBEXECDIR "/" PROGRAM_NAME " is missing");
	return NULL;
}

/* The guest's own /usr may be a --rootfs, or have parts hidden. */
static void add_tools(struct oci_arena *arena, struct guest_outfit *outfit)
{
	static const char *const system_paths[] = { "/usr", "/bin",   "/sbin",
						    "/lib", "/lib64", "/etc/ld.so.cache" };
	struct stat st;
	for (size_t i = 0; i < COUNT(system_paths); i++)
		if (lstat(system_paths[i], &st) == 0)
			view_add_bind(
				arena, &outfit->tools,
				(struct view_bind){ system_paths[i], system_paths[i], .keeps_link = true });
	view_add_bind(arena, &outfit->tools, (struct view_bind){ outfit->program, GUEST_PROGRAM });
}

static uint32_t count_cpus(const char *list)
{
	unsigned long mask[MAX_CPUS / LONG_BIT] = { 0 };
	if (list)
		number_parse_list(list, mask, MAX_CPUS);
	else
		sched_getaffinity(0, sizeof(mask), (cpu_set_t *)mask);
	return (uint32_t)CPU_COUNT_S(sizeof(mask), (cpu_set_t *)mask);
}

static void make_config(struct guest *guest)
{
	guest->box.config = guest_config(guest->box.rt->arena, &guest->outfit);
	guest->kind->adjust(&guest->outfit, &guest->box.config);
}

/* What the host lacks is laid to the option that has asked for this backend. */
static int blame_choice(const struct sandbox_plan *plan, struct error *err)
{
	if (*err->path || err->code == ERROR_INTERRUPTED)
		return -1;
	err->code = ERROR_NO_ISOLATION;
	return sandbox_blame_option(&plan->choices,
				    plan->choices.backend.count ? "backend" : "requireIsolation", err);
}

static void *probe_host(const struct sandbox_backend *backend, struct runtime *rt,
			const struct sandbox_plan *plan, struct error *err)
{
	struct guest *guest = oci_new(rt->arena, struct guest, 1);
	struct guest_outfit *outfit = &guest->outfit;
	if (vet_plan(backend->name, plan, err) < 0 || box_begin(&guest->box, rt, plan, err) < 0)
		return NULL;
	guest->kind = backend->guest;
	*outfit = (struct guest_outfit){ &guest->box,
					 backend->name,
					 find_program(rt->arena, err),
					 { CLEAT_COMMIT, backend->name,
					   .cpus = count_cpus(plan->limits.cpus) } };
	if (outfit->program) {
		guest_describe(rt->arena, &guest->box, &outfit->spec);
		add_tools(rt->arena, outfit);
	}
	if (!outfit->program || guest->kind->find(outfit, err) < 0) {
		blame_choice(plan, err);
		return NULL;
	}
	return guest;
}

static const char *describe_container(void *context)
{
	make_config(context);
	return box_describe(context);
}

static int open_container(void *context, const struct sandbox_opening *opening, struct error *err)
{
	struct guest *guest = context;
	struct box *box = &guest->box;
	if (guest->kind->prepare && guest->kind->prepare(&guest->outfit, err) < 0)
		return blame_choice(box->plan, err);
	scoped_fd orders = box_make_orders(box, err);
	if (orders < 0)
		return -1;
	fcntl(orders, F_SETFD, 0);
	struct launch_options launch = { .streams = opening->streams };
	for_each(fd, box->plan->command.passed_fds)
		list_add(box->rt->arena, &launch.passed_fds, *fd);
	list_add(box->rt->arena, &launch.passed_fds, orders);
	guest->outfit.spec.orders = (uint32_t)orders;
	make_config(guest);
	return box_open(box, opening, launch, err);
}

static struct sandbox_entrance find_entrance(void *context)
{
	struct sandbox_entrance entrance = box_entrance(context);
	entrance.top = GUEST_VIEW;
	return entrance;
}

/* The clocks start anew once the guest is ready, so that its boot is not charged to the command. */
static struct job *boot(void *context, struct loop *loop, struct error *err)
{
	struct box *box = context;
	struct job *job = box_spawn(box, loop, err);
	if (!job)
		return NULL;
	if (helper_await(box->orders, "the guest's monitor", err) < 0) {
		blame_choice(box->plan, err);
		return NULL;
	}
	limits_begin(&job->limits, &job->request.plan, &job->request.workload, job->request.measures);
	return job;
}

#define GUEST_BACKEND(called, level, kind) \
	{ \
		.name = (called), .isolation = (level), .guest = &(kind), .probe = probe_host, \
		.describe = describe_container, .open = open_container, .entrance = find_entrance, \
		.vet = vet_command, .reword = box_reword, .spawn = boot, .close = box_close \
	}
const struct sandbox_backend gvisor_backend = GUEST_BACKEND("gvisor", ISOLATION_USER_KERNEL, gvisor_kind);
const struct sandbox_backend microvm_backend = GUEST_BACKEND("microvm", ISOLATION_HARDWARE, microvm_kind);
const struct sandbox_backend emulated_backend =
	GUEST_BACKEND("microvm-emulated", ISOLATION_EMULATED, emulated_kind);
