/* The keeper's side of the backend gvisor. src/guest/gvisor/nest.h shows how runsc is confined. */
#include "sandbox/guest/gvisor.h"

#include <stdlib.h>
#include <string.h>

#include "config/lsm/landlock.h"
#include "config/process/program.h"
#include "libocispec/list.h"
#include "sandbox/backend/syscalls.h"
#include "sandbox/guest/kind.h"
#include "sys/text/names.h"
#include "sys/text/path.h"

enum {
	/* About twice what runsc, the monitor and the agent take with a small command. */
	OWN_MEMORY = 32 << 20,
	OWN_THREADS = 256,
	/* On the host, a guest's process has a thread for each of runsc's that has run it, often 40. */
	THREADS_PER_PROCESS = 128,
	MAX_THREADS = 4 << 20,
};

/* The PATH is not searched, as it often has a folder that commands may write, such as a project's .venv. */
static const char *find_runsc(struct oci_arena *arena, struct error *err)
{
	static const char *const paths[] = { "/usr/local/bin/runsc", "/usr/bin/runsc" };
	char real[PATH_MAX];
	for (size_t i = 0; i < COUNT(paths); i++)
		if (realpath(paths[i], real) && access(real, X_OK) == 0)
			return oci_copy(arena, real, strlen(real));
	suggest(err, "install it with `contrib/install-deps gvisor`");
	error_set(err, ERROR_NO_ISOLATION, 0, NULL, "runsc is not installed");
	return NULL;
}

/* runsc is usually static, and then the container needs none of the host's system folders. */
static void add_runsc(struct oci_arena *arena, struct guest_outfit *outfit, const char *runsc)
{
	if (!program_read_interpreter(arena, runsc)) {
		outfit->tools = (struct view){ 0 };
		view_add_bind(arena, &outfit->tools, (struct view_bind){ outfit->program, GUEST_PROGRAM });
	}
	view_add_bind(arena, &outfit->tools, (struct view_bind){ runsc, GVISOR_RUNSC });
}

static bool needs_own_mount(const struct guest_outfit *outfit, const struct view_bind *bind)
{
	for_each(covered, outfit->spec.covered)
		if (strcmp(*covered, bind->destination) == 0)
			return true;
	for_each(other, outfit->box->plan->view.binds)
		if (other->writable && path_below(bind->destination, other->destination))
			return true;
	return false;
}

/* The host's mounts enforce what is read-only. The guest's only give programs the same answers early. */
static void list_shares(struct oci_arena *arena, struct guest_outfit *outfit)
{
	for_each(bind, outfit->box->plan->view.binds)
		if (!bind->is_link && needs_own_mount(outfit, bind))
			list_add(arena, &outfit->spec.settings,
				 { bind->destination, bind->writable ? GVISOR_WRITABLE : GVISOR_READ_ONLY });
}

/* With the container's stack the guest has the container's loopback too, so no port needs a bridge. */
static void choose_network(struct oci_arena *arena, struct guest_spec *spec)
{
	if (spec->host_network || spec->has_relay || spec->published.count)
		list_add(arena, &spec->settings, { GVISOR_SHARES_NETWORK, "true" });
	spec->loopback_ports = spec->published = (struct oci_u32s){ 0 };
}

static int find(struct guest_outfit *outfit, struct error *err)
{
	struct oci_arena *arena = outfit->box->rt->arena;
	/* The commands' root has been changed, so gVisor lets them make no user namespace. */
	if (outfit->box->plan->permits & PERMIT_NAMESPACES)
		return guest_refuse(outfit->backend, &outfit->box->plan->choices, "permit", err);
	const char *runsc = find_runsc(arena, err);
	if (!runsc)
		return -1;
	add_runsc(arena, outfit, runsc);
	list_shares(arena, outfit);
	choose_network(arena, &outfit->spec);
	uint64_t threads = OWN_THREADS + outfit->spec.pids * THREADS_PER_PROCESS;
	outfit->host_processes = threads < MAX_THREADS ? (uint32_t)threads : MAX_THREADS;
	outfit->extra_memory = OWN_MEMORY;
	return 0;
}

/*
 * runsc mounts, which Landlock would forbid, so the monitor applies that later. runsc also mounts a /proc,
 * which the kernel allows only while no part of the container's is covered.
 */
static void adjust(const struct guest_outfit *outfit, struct oci_config *config)
{
	struct oci_arena *arena = outfit->box->rt->arena;
	struct oci_map annotations = { 0 };
	struct oci_strings masks = { 0 };
	for_each(annotation, config->annotations)
		if (strcmp(annotation->key, ANNOTATION_LANDLOCK) != 0)
			list_add(arena, &annotations, *annotation);
	for_each(mask, config->linux_.masked_paths)
		if (!path_below(*mask, "/proc"))
			list_add(arena, &masks, *mask);
	config->annotations = annotations;
	config->linux_.masked_paths = masks;
	config->linux_.readonly_paths = (struct oci_strings){ 0 };
	config->linux_.seccomp = sandbox_syscalls_for_runsc(arena, outfit->box->plan->limits.cpus);
}

const struct guest_kind gvisor_kind = { .find = find, .adjust = adjust };
