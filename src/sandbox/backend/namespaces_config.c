#include "sandbox/backend/namespaces_config.h"

#include <inttypes.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "config/lsm/landlock.h"
#include "config/mount/contents.h"
#include "config/process/scheduling.h"
#include "config/supervision.h"
#include "protocol/desk.h"
#include "sandbox/backend/syscalls.h"
#include "sandbox/locate.h"
#include "sandbox/network/layout.h"
#include "sys/text/path.h"
#include "sys/text/strings.h"

/*
 * The first mount covers the root. So the root only has to be a folder that every host has, and that holds no
 * source of a bind. A source that starts with it is one of the sandbox's own paths.
 */
#define ROOT "/dev/pts"

/* /tmp and /var/tmp are two folders of one tmpfs, so that one size limits both. The first covers the tmpfs.
 */
#define FOLDER_FOR_TMP "/tmp/tmp"
#define FOLDER_FOR_VAR_TMP "/tmp/var-tmp"

enum {
	NOBODY = 65534,
	/* The host's id for a command that root starts. It lies between the ranges that systemd gives out. */
	STAND_IN_ID = 0x70000000,
	BYTES_PER_INODE = 4096,
};

uint32_t namespaces_id_inside(const struct namespaces_caller *caller, uint32_t id)
{
	return caller->is_host_root || id == 0 ? NOBODY : id;
}

static struct oci_id_mappings map_command(struct oci_arena *arena, const struct namespaces_caller *caller,
					  uint32_t id)
{
	struct oci_id_mappings mappings = { 0 };
	list_add(arena, &mappings,
		 { namespaces_id_inside(caller, id), caller->is_host_root ? STAND_IN_ID : id, 1 });
	return mappings;
}

/* For an idmapped mount: the files of id appear as the stand-in's. All other files keep their owners. */
static struct oci_id_mappings lend_to_stand_in(struct oci_arena *arena, uint32_t id)
{
	struct oci_id_mappings mappings = { 0 };
	list_add(arena, &mappings, { id, STAND_IN_ID, 1 });
	if (id > 0 && id < STAND_IN_ID)
		list_add(arena, &mappings, { 0, 0, id });
	if (id < STAND_IN_ID - 1)
		list_add(arena, &mappings, { id + 1, id + 1, STAND_IN_ID - id - 1 });
	return mappings;
}

static struct oci_mount make_mount(struct oci_arena *arena, const char *type, const char *destination,
				   const char *options)
{
	return (struct oci_mount){ destination, type, type, strings_split(arena, options, " ") };
}

static struct oci_mount make_bind(struct oci_arena *arena, const struct view_bind *bind,
				  const struct namespaces_caller *caller)
{
	if (!bind->source)
		return make_mount(arena, "tmpfs", bind->destination, "ro nosuid nodev noexec mode=755");
	bool mapped = caller->is_host_root && bind->as_caller;
	const char *options =
		oci_format(arena, "rbind rnosuid rnodev%s%s%s%s", bind->writable ? "" : " rro",
			   bind->keeps_link ? " copy-symlink" : "",
			   bind->is_link ? " src-nofollow dest-nofollow" : "", mapped ? " ridmap" : "");
	struct oci_mount mount = make_mount(arena, "bind", bind->destination, options);
	mount.source = bind->source;
	if (mapped) {
		struct view_owner owner =
			bind->owner.uid ? bind->owner : (struct view_owner){ caller->uid, caller->gid };
		mount.uid_mappings = lend_to_stand_in(arena, owner.uid);
		mount.gid_mappings = lend_to_stand_in(arena, owner.gid);
	}
	return mount;
}

/* A cover on /tmp would hide the scratch space, so /var/tmp then has it alone. */
static bool is_tmp_covered(const struct sandbox_plan *plan)
{
	const struct view_bind *on_tmp = view_bind_holding(&plan->view, "/tmp");
	return on_tmp && !on_tmp->source;
}

static bool splits_scratch(const struct sandbox_plan *plan)
{
	return !view_bind_holding(&plan->view, "/var/tmp") && !is_tmp_covered(plan);
}

static struct oci_mount make_inner_bind(struct oci_arena *arena, const char *source, const char *destination)
{
	struct oci_mount mount = make_mount(arena, "bind", destination, "bind");
	mount.source = oci_format(arena, ROOT "%s", source);
	return mount;
}

/* Java, Node.js and .NET size their heaps by what they find in /sys/fs/cgroup. */
static bool shows_cgroup(const struct sandbox_plan *plan)
{
	for_each(bind, plan->view.binds)
		if (path_below(bind->destination, "/sys/fs/cgroup") ||
		    path_below("/sys/fs/cgroup", bind->destination))
			return false;
	return plan->limits.memory.set;
}

static void add_scratch(struct oci_arena *arena, const struct sandbox_plan *plan, struct oci_config *config)
{
	uint64_t size = plan->limits.scratch_size;
	const char *scratch = oci_format(arena, "nosuid nodev mode=1777 size=%" PRIu64 " nr_inodes=%" PRIu64,
					 size, size / BYTES_PER_INODE);
	struct oci_mounts *mounts = &config->mounts;
	list_add(arena, mounts, make_mount(arena, "tmpfs", "/dev/shm", scratch));
	list_add(arena, mounts,
		 make_mount(arena, "tmpfs", is_tmp_covered(plan) ? "/var/tmp" : "/tmp", scratch));
	if (!splits_scratch(plan))
		return;
	list_add(arena, mounts, make_inner_bind(arena, FOLDER_FOR_VAR_TMP, "/var/tmp"));
	list_add(arena, mounts, make_inner_bind(arena, FOLDER_FOR_TMP, "/tmp"));
	list_add(arena, &config->annotations, { ANNOTATION_FOLDER FOLDER_FOR_TMP, "1777" });
	list_add(arena, &config->annotations, { ANNOTATION_FOLDER FOLDER_FOR_VAR_TMP, "1777" });
}

static struct oci_mounts list_first_mounts(struct oci_arena *arena)
{
	const char *terminals = "nosuid noexec ptmxmode=0666 mode=0620 max=64";
	struct oci_mounts mounts = { 0 };
	list_add(arena, &mounts, make_mount(arena, "tmpfs", "/", "nosuid nodev mode=755"));
	list_add(arena, &mounts, make_mount(arena, "proc", "/proc", "nosuid nodev noexec"));
	list_add(arena, &mounts, make_mount(arena, "devpts", "/dev/pts", terminals));
	return mounts;
}

static struct oci_namespaces list_namespaces(struct oci_arena *arena, enum sandbox_network network)
{
	static const char *const always[] = { "user", "pid", "mount", "ipc", "uts", "cgroup" };
	struct oci_namespaces namespaces = { 0 };
	for (size_t i = 0; i < COUNT(always); i++)
		list_add(arena, &namespaces, { always[i] });
	if (network != NETWORK_HOST)
		list_add(arena, &namespaces, { "network" });
	return namespaces;
}

static struct oci_map list_annotations(struct oci_arena *arena, const struct sandbox_plan *plan)
{
	const struct sandbox_limits *limits = &plan->limits;
	const struct oci_pair all[] = {
		{ ANNOTATION_INIT, "true" },
		{ ANNOTATION_DIE_WITH_CALLER, "true" },
		{ ANNOTATION_DIE_WITH_PARENT, plan->die_with_parent ? "true" : NULL },
		{ ANNOTATION_KILL_AFTER, limits->kill_after.text },
		{ ANNOTATION_RELAY_FILES, "true" },
		{ ANNOTATION_RELAY_STREAMS, "true" },
		{ ANNOTATION_LANDLOCK, "if-available" },
		{ ANNOTATION_REGULAR_MASKS, plan->view.hides_files ? "true" : NULL },
		{ ANNOTATION_END_ON_OOM, limits->memory.set && !plan->is_kept ? "true" : NULL },
		{ ANNOTATION_TIMEOUT, limits->timeout.text },
		{ ANNOTATION_CPU_TIME, limits->cpu_time.text },
		{ ANNOTATION_OUTPUT_LIMIT, limits->output.text },
		{ ANNOTATION_CPUS, limits->cpus ? limits->cpus : CPUS_INHERIT },
		{ ANNOTATION_OWN_DEVICES, plan->view.devices.count ? "true" : NULL },
	};
	struct oci_map annotations = { 0 };
	for (size_t i = 0; i < COUNT(all); i++)
		if (all[i].value)
			list_add(arena, &annotations, all[i]);
	return annotations;
}

/* Root's stand-in could not open the host's nodes, so it gets its own. A user gets the host's as they are. */
static struct oci_devices list_devices(struct oci_arena *arena, const struct view *view,
				       const struct namespaces_caller *caller)
{
	struct oci_devices devices = { 0 };
	for_each(device, view->devices)
		list_add(arena, &devices,
			 {
				 .path = device->path,
				 .type = device->is_block ? "b" : "c",
				 .major = { true, major(device->number) },
				 .minor = { true, minor(device->number) },
				 .uid = { caller->is_host_root, NOBODY },
				 .gid = { caller->is_host_root, NOBODY },
			 });
	return devices;
}

struct oci_resources namespaces_resources(const struct sandbox_limits *limits, uint32_t own_processes)
{
	struct oci_resources resources = { .set = true };
	/*
	 * The limit on swap counts memory too, so the same number for both allows no swap. Cgroup v1 does not
	 * count the network's buffers at all unless they have a limit of their own.
	 */
	struct oci_i64 bytes = { true, (int64_t)limits->memory.value };
	if (limits->memory.set)
		resources.memory = (struct oci_memory){
			.set = true, .limit = bytes, .swap = bytes, .kernel_tcp = bytes
		};
	if (limits->pids.set)
		resources.pids =
			(struct oci_pids){ true, { true, (int64_t)limits->pids.value + own_processes } };
	return resources;
}

static struct oci_resources make_resources(struct oci_arena *arena, const struct sandbox_plan *plan,
					   struct oci_devices devices)
{
	/* The tiny init does not count against the limit, and neither does the shepherd of one command. */
	struct oci_resources resources = namespaces_resources(&plan->limits, plan->is_kept ? 2 : 1);
	/* A container may open the tun device unless a rule names it, and a sandbox has no use for it. */
	list_add(arena, &resources.devices,
		 { .type = "c", .major = { true, 10 }, .minor = { true, 200 }, .access = "rw" });
	for_each(device, devices)
		list_add(arena, &resources.devices,
			 { .allow = true,
			   .type = device->type,
			   .major = device->major,
			   .minor = device->minor,
			   .access = "rw" });
	return resources;
}

/* The hard limit is the same as the soft one, so that the command cannot raise it. */
static void add_rlimit(struct oci_arena *arena, struct oci_process *process, const char *type,
		       struct sandbox_limit limit)
{
	if (limit.set)
		list_add(arena, &process->rlimits,
			 { .type = type, .soft = limit.value, .hard = limit.value });
}

static struct oci_process make_process(struct oci_arena *arena, const struct sandbox_plan *plan,
				       const struct namespaces_caller *caller)
{
	const struct sandbox_command *command = &plan->command;
	struct oci_process process = {
		.set = true,
		.terminal = command->tty,
		.user = {
			.set = true,
			.uid = { true, namespaces_id_inside(caller, caller->uid) },
			.gid = { true, namespaces_id_inside(caller, caller->gid) },
			.umask = { true, command->umask },
		},
		.args = command->args,
		.env = command->env,
		.cwd = command->cwd,
		.no_new_privileges = { true, true },
	};
	list_add(arena, &process.rlimits, { .type = "RLIMIT_CORE", .soft = 0, .hard = 0 });
	add_rlimit(arena, &process, "RLIMIT_STACK", plan->limits.stack);
	add_rlimit(arena, &process, "RLIMIT_FSIZE", plan->limits.file_size);
	add_rlimit(arena, &process, "RLIMIT_NOFILE", plan->limits.open_files);
	return process;
}

/* Where a view is put together. */
struct site {
	struct oci_arena *arena;
	const char *top; /* "" for the container's root */
	struct oci_config *config;
};

static const char *below_top(const struct site *site, const char *path)
{
	return *site->top ? oci_format(site->arena, "%s%s", site->top, path) : path;
}

static void add_file(const struct site *site, const char *path, const char *text)
{
	list_add(site->arena, &site->config->annotations,
		 { oci_format(site->arena, ANNOTATION_FILE "%s%s", site->top, path), text });
}

/* Where a share or a rootfs has the file, ours is made elsewhere and mounted over it. */
static void add_name_file(const struct site *site, const struct view *view, const char *path,
			  const char *text)
{
	struct oci_arena *arena = site->arena;
	const char *made = path;
	if (view_bind_holding(view, path)) {
		struct location theirs = locate_in_view(arena, view, path);
		if (theirs.host_path && !location_exists(&theirs))
			return;
		made = oci_format(arena, "/dev/.%s", strrchr(path, '/') + 1);
		/* Below a top, an absolute link would lead out of the view. */
		struct oci_mount mount = make_inner_bind(arena, below_top(site, made),
							 *site->top ? below_top(site, theirs.path) : path);
		list_add(arena, &mount.options, "ro");
		list_add(arena, &site->config->mounts, mount);
	}
	add_file(site, made, text);
}

static void add_own_files(const struct site *site, const struct sandbox_plan *plan)
{
	uint32_t uid = site->config->process.user.uid.value;
	uint32_t gid = site->config->process.user.gid.value;
	if (plan->account.name) {
		add_file(site, "/etc/passwd", account_passwd(site->arena, &plan->account, uid, gid));
		add_file(site, "/etc/group", account_group(site->arena, &plan->account, gid));
	}
	if (plan->traffic.rules.count) {
		/* A caller who shares that very file means the command to have it. */
		const struct view_bind *hosts = view_bind_holding(&plan->view, "/etc/hosts");
		if (!hosts || !hosts->given || strcmp(hosts->destination, "/etc/hosts") != 0)
			add_name_file(site, &plan->view, "/etc/hosts", LAYOUT_HOSTS);
		add_name_file(site, &plan->view, "/etc/resolv.conf", LAYOUT_RESOLV_CONF);
	}
	if (plan->desk.is_open)
		list_add(site->arena, &site->config->annotations,
			 { ANNOTATION_DOCTOR, below_top(site, DESK_FOLDER) });
}

void namespaces_add_view(struct oci_arena *arena, const struct sandbox_plan *plan,
			 const struct namespaces_caller *caller, const char *top, struct oci_config *config)
{
	const struct site site = { arena, top, config };
	for_each(bind, plan->view.binds) {
		struct oci_mount mount =
			desk_is_folder(&plan->desk, bind)
				? make_mount(arena, "tmpfs", DESK_FOLDER, "ro nosuid nodev mode=755")
				: make_bind(arena, bind, caller);
		mount.destination = below_top(&site, mount.destination);
		list_add(arena, &config->mounts, mount);
	}
	add_own_files(&site, plan);
}

/* An ordinary user can exec into the sandbox only if the tiny init's files are among these. */
static struct oci_strings list_read_only_paths(struct oci_arena *arena,
					       const struct namespaces_caller *caller)
{
	return strings_split(arena, caller->uid == 0 ? "/proc/sys" : "/proc/sys " TINY_INIT_IN_PROC, " ");
}

/*
 * The kernel counts a nested namespace against the limits of every user namespace above it, and the command
 * has no capability in the sandbox's own. Chromium takes a pid namespace for each page's process.
 */
static struct oci_map list_namespace_limits(struct oci_arena *arena, const struct sandbox_plan *plan)
{
	static const struct oci_pair all[] = {
		{ "user.max_user_namespaces", "128" },
		{ "user.max_net_namespaces", "128" },
		{ "user.max_pid_namespaces", "1024" },
	};
	struct oci_map limits = { 0 };
	for (size_t i = 0; i < COUNT(all) && plan->permits & PERMIT_NAMESPACES; i++)
		list_add(arena, &limits, all[i]);
	return limits;
}

struct oci_config namespaces_frame(struct oci_arena *arena, const struct sandbox_plan *plan,
				   const struct namespaces_caller *caller)
{
	struct oci_devices devices = list_devices(arena, &plan->view, caller);
	return (struct oci_config){
		.oci_version = OCI_VERSION_MAX,
		.process = make_process(arena, plan, caller),
		.root = { true, ROOT, .readonly = true },
		.hostname = "localhost", /* the one name that every /etc/hosts resolves */
		.mounts = list_first_mounts(arena),
		.annotations = list_annotations(arena, plan),
		.linux_ = {
			.set = true,
			.uid_mappings = map_command(arena, caller, caller->uid),
			.gid_mappings = map_command(arena, caller, caller->gid),
			.resources = make_resources(arena, plan, devices),
			.devices = devices,
			.namespaces = list_namespaces(arena, plan->network),
			.seccomp = sandbox_syscalls(arena, plan->limits.cpus, plan->permits),
			.sysctl = list_namespace_limits(arena, plan),
			/* Otherwise a mount that the host makes later would appear inside, and be writable. */
			.rootfs_propagation = "rprivate",
			.masked_paths = plan->view.masks,
			.readonly_paths = list_read_only_paths(arena, caller),
		},
	};
}

struct oci_config namespaces_config(struct oci_arena *arena, const struct sandbox_plan *plan,
				    const struct namespaces_caller *caller)
{
	struct oci_config config = namespaces_frame(arena, plan, caller);
	add_scratch(arena, plan, &config);
	if (shows_cgroup(plan))
		list_add(arena, &config.mounts,
			 make_mount(arena, "cgroup", "/sys/fs/cgroup", "ro nosuid nodev noexec"));
	namespaces_add_view(arena, plan, caller, "", &config);
	return config;
}
