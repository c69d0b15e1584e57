#include "sandbox/backend/namespaces.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "container/state/store.h"
#include "sandbox/backend/namespaces_config.h"
#include "sys/file.h"
#include "sys/procfs.h"
#include "sys/text/names.h"
#include "sys/text/number.h"

/* The caller's pid and a random number follow. */
#define ID_PREFIX "cleat-sandbox-"
#define CPU_TIME_FIELD "annotations[\"" ANNOTATION_CPU_TIME "\"]"

enum { OVERFLOW_ID = 65534 };

/* Whatever a user namespace calls that user, procfs belongs to the machine's root. */
static int find_host_root(const struct runtime *rt, bool *is_host_root, struct error *err)
{
	struct stat st = { 0 };
	if (rt->host.in_user_namespace && fstat(rt->proc, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine /proc");
	*is_host_root = st.st_uid == rt->host.uid && st.st_uid != OVERFLOW_ID;
	return 0;
}

/* Whoever can write to the state folder chooses our next hooks and seccomp filters. */
static int reserve_state(const struct runtime *rt, struct oci_strings *reserved, struct error *err)
{
	char real[PATH_MAX];
	if (!realpath(rt->root, real) && (file_make_dirs(rt->root, 0700) < 0 || !realpath(rt->root, real))) {
		suggest(err, "choose another with --root");
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot make the state folder %s", rt->root);
	}
	reserved->items[reserved->count++] = oci_copy(rt->arena, real, strlen(real));
	return 0;
}

static int reserve_report(const struct runtime *rt, int report, struct oci_strings *reserved,
			  struct error *err)
{
	char real[PATH_MAX];
	if (report < 0)
		return 0;
	if (procfs_fd_path(rt->proc, report, real, sizeof(real)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--report", "cannot find where the file is");
	if (*real == '/')
		reserved->items[reserved->count++] = oci_copy(rt->arena, real, strlen(real));
	return 0;
}

int sandbox_configure(const struct runtime *rt, const struct sandbox_settings *settings,
		      struct oci_strings command, int report, struct oci_config *config, struct error *err)
{
	struct sandbox_request request = {
		.arena = rt->arena,
		.settings = settings,
		.command = command,
		.environment = (const char *const *)environ,
		.reserved.items = oci_new(rt->arena, const char *, 2),
		.uid = rt->host.uid,
		.gid = rt->host.gid,
		.umask = umask(022), /* reading it takes setting it */
	};
	if (find_host_root(rt, &request.is_host_root, err) < 0 ||
	    reserve_state(rt, &request.reserved, err) < 0 ||
	    reserve_report(rt, report, &request.reserved, err) < 0)
		return -1;
	return sandbox_spec(&request, config, err);
}

/* Paths relative to such a descriptor would lead all over the host. */
static int check_streams(struct error *err)
{
	static const char *const names[] = { "input", "output", "error" };
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		struct stat st;
		if (fstat(fd, &st) == 0 && S_ISDIR(st.st_mode)) {
			suggest(err, "share it with --ro or --rw");
			return fail(err, ERROR_UNSAFE, "standard %s is a folder", names[fd]);
		}
	}
	return 0;
}

static bool is_abandoned(const char *id)
{
	uint64_t caller = 0;
	if (strncmp(id, ID_PREFIX, strlen(ID_PREFIX)) != 0)
		return false;
	id += strlen(ID_PREFIX);
	return number_scan(&id, INT_MAX, &caller) && *id == '-' &&
	       ((pid_t)caller == getpid() || (kill((pid_t)caller, 0) < 0 && errno == ESRCH));
}

/* A killed caller's processes die with it; its state and cgroups stay. What resists is tried next time. */
static void sweep(struct runtime *rt)
{
	struct oci_strings ids = { 0 };
	struct error err = { 0 };
	store_list(rt, &ids, &err);
	for_each(id, ids)
		if (is_abandoned(*id) && container_delete(rt, *id, false, &err) < 0)
			log_debug(rt->log, "the abandoned sandbox %s stays: %s", *id, err.message);
}

static bool lacks_cgroup(const struct error *err)
{
	static const char resources[] = "linux.resources.";
	return error_kind(err) == ERROR_KIND_HOST && (strncmp(err->path, resources, strlen(resources)) == 0 ||
						      strcmp(err->path, CPU_TIME_FIELD) == 0);
}

static bool has_user_manager(const struct runtime *rt)
{
	return cgroup_systemd_built && rt->host.uid != 0 && rt->xdg_runtime_dir &&
	       access(oci_format(rt->arena, "%s/systemd/private", rt->xdg_runtime_dir), F_OK) == 0;
}

int sandbox_create(struct container *container, const struct oci_config *config, bool measured,
		   struct child *init, struct error *err)
{
	struct runtime *rt = container->rt;
	uint32_t unique = 0;
	if (check_streams(err) < 0)
		return -1;
	if (getrandom(&unique, sizeof(unique), GRND_INSECURE) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot draw an id for the sandbox");
	container->id = oci_format(rt->arena, ID_PREFIX "%d-%08" PRIx32, getpid(), unique);
	struct create_options options = {
		.id = container->id,
		.bundle = "/",
		.launch.streams = STREAMS_STANDARD,
		.text = oci_write(rt->arena, &oci_config_schema, config, OCI_COMPACT),
	};

	/* Even root does without a cgroup that no limit needs, as inside a container that may make none. */
	const struct oci_resources *resources = &config->linux_.resources;
	bool limited = resources->memory.set || resources->pids.set ||
		       oci_map_get(&config->annotations, ANNOTATION_CPU_TIME);
	if (rt->cgroup_manager == CGROUP_MANAGER_CGROUPFS)
		rt->rootless = ROOTLESS_YES;
	if (!limited && !measured)
		rt->cgroup_manager = CGROUP_MANAGER_DISABLED;
	sweep(rt);
	if (container_create(container, &options, init, err) == 0)
		return 0;

	if (rt->cgroup_manager != CGROUP_MANAGER_CGROUPFS || !lacks_cgroup(err) || !has_user_manager(rt))
		return -1;
	*err = (struct error){ 0 };
	rt->cgroup_manager = CGROUP_MANAGER_SYSTEMD;
	container_close(container);
	*container = CONTAINER(rt, options.id);
	return container_create(container, &options, init, err);
}

void sandbox_reword(struct error *err)
{
	static const struct {
		const char *field, *words;
	} rows[] = {
		{ "process.args[", "" },
		{ "process.cwd", "--cwd: " },
		{ "linux.resources.memory.", "--memory: " },
		{ "linux.resources.pids.", "--pids: " },
		{ CPU_TIME_FIELD, "--cpu-time: " },
		{ "linux.maskedPaths[", "--deny: " },
		{ "mounts[", "" },
		{ "linux.uidMappings", "" },
	};
	if (lacks_cgroup(err) && !strstr(err->path, "swap") && !strstr(err->remedy, "Delegate="))
		suggest(err,
			"this limit needs a cgroup that you may use: a writable one as root, or else a delegated "
			"one, such as a systemd login session gets on cgroup v2");
	else if (strstr(err->message, "cannot map the ids of"))
		suggest(err,
			"root can share it only from a filesystem with idmapped mounts, such as ext4, xfs or "
			"btrfs; or run cleat as an ordinary user");
	else if (strcmp(err->path, "process.args[0]") == 0 && err->number == ENOENT &&
		 !strstr(err->remedy, "CRLF"))
		suggest(err, "if %s is outside the system folders, share it with --ro",
			strstr(err->message, ": its interpreter") ? "the interpreter" : "it");
	else if (strstr(err->message, "cannot mount proc") && err->number == EPERM)
		suggest(err, "parts of /proc may be covered, as inside another container: run `cleat check`");
	else if (strstr(err->message, "cannot make the mount point"))
		suggest(err,
			"inside a read-only folder, the DEST of --ro or --rw must exist: choose another");
	else if (strcmp(err->path, "linux.uidMappings") == 0)
		suggest(err, "the payload may not be the machine's root: run cleat as another user");

	for (size_t i = 0; i < COUNT(rows); i++) {
		if (strncmp(err->path, rows[i].field, strlen(rows[i].field)) != 0)
			continue;
		struct error old = *err;
		error_set(err, old.code, 0, NULL, "%s%s", rows[i].words,
			  old.message + strlen(old.path) + strlen(": "));
		err->number = old.number;
		return;
	}
}
