#include "sandbox/backend/namespaces_config.h"

#include <inttypes.h>
#include <string.h>

#include "config/lsm/landlock.h"
#include "config/supervision.h"
#include "libocispec/unicode.h"
#include "sandbox/backend/syscalls.h"
#include "sandbox/view_plan.h"
#include "sys/text/names.h"
#include "sys/text/strings.h"
#include "sys/text/units.h"

enum {
	NOBODY = 65534,
	/* What root's payload is on the host. It lies between the ranges that systemd gives out. */
	STAND_IN_ID = 0x70000000,
	DEFAULT_TMP_SIZE = 256 << 20,
	BYTES_PER_INODE = 4096,
	OWN_MOUNTS = 5,
};

/* The settings that are not passed on as text. */
struct choices {
	bool host_network;
	uint64_t memory; /* 0 for no limit */
};

static int check_duration(const char *flag, const char *text, struct error *err)
{
	uint64_t nanoseconds = 0;
	if (!text || (units_parse_duration(text, &nanoseconds) && nanoseconds))
		return 0;
	suggest(err, "give a duration greater than 0 with its unit, such as 100ms, 0.5s or 1m30s");
	return fail_at(err, ERROR_INVALID_VALUE, flag, "invalid value \"%s\"", text);
}

static int read_size(const char *flag, const char *text, uint64_t least, uint64_t *bytes, struct error *err)
{
	if (!text || (units_parse_size(text, bytes) && *bytes >= least))
		return 0;
	suggest(err, "give a size%s, such as 64M or 1.5G", least ? " of at least 1M" : "");
	return fail_at(err, ERROR_INVALID_VALUE, flag, "invalid value \"%s\"", text);
}

static int read_choices(const struct sandbox_settings *settings, struct choices *choices, struct error *err)
{
	static const struct name networks[] = { { "none", false }, { "host", true }, { 0 } };
	static const struct name isolations[] = { { "namespaces", false }, { "hardware", true }, { 0 } };
	const struct name *network = networks;
	const struct name *isolation = isolations;
	uint64_t output_limit = 0;
	if ((settings->network &&
	     !(network = names_convert(networks, settings->network, err, "--network"))) ||
	    (settings->require_isolation &&
	     !(isolation =
		       names_convert(isolations, settings->require_isolation, err, "--require-isolation"))) ||
	    check_duration("--timeout", settings->timeout, err) < 0 ||
	    check_duration("--cpu-time", settings->cpu_time, err) < 0 ||
	    read_size("--memory", settings->memory, 1 << 20, &choices->memory, err) < 0 ||
	    read_size("--output-limit", settings->output_limit, 0, &output_limit, err) < 0)
		return -1;
	if (settings->pids.set && (!settings->pids.value || settings->pids.value > SANDBOX_MOST_PIDS))
		return fail_at(err, ERROR_INVALID_VALUE, "--pids", "expected 1 to %d", SANDBOX_MOST_PIDS);
	if (isolation->value) {
		suggest(err, "run cleat inside a virtual machine, and require namespaces there");
		return fail_at(err, ERROR_NO_ISOLATION, "--require-isolation",
			       "hardware isolation needs a virtual machine backend, and cleat has none");
	}
	choices->host_network = network->value;
	return 0;
}

/* The config is JSON, which would change other bytes. */
static int check_text(const char *what, const char *text, struct error *err)
{
	if (oci_unicode_valid(text, strlen(text)))
		return 0;
	suggest(err, "pass it in a file or on standard input");
	return fail(err, ERROR_INVALID_VALUE, "%s is not valid UTF-8", what);
}

static void set_variable(struct oci_strings *variables, const char *assignment)
{
	size_t length = strcspn(assignment, "=") + 1;
	for_each(other, *variables)
		if (strncmp(*other, assignment, length) == 0) {
			*other = assignment;
			return;
		}
	variables->items[variables->count++] = assignment;
}

/* A variable that the caller lacks is left as it is. */
static void pass_variable(const struct sandbox_request *request, struct oci_strings *variables,
			  const char *name)
{
	size_t length = strlen(name);
	for (const char *const *entry = request->environment; *entry; entry++)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') {
			set_variable(variables, *entry);
			return;
		}
}

static int build_environment(const struct sandbox_request *request, struct oci_strings *variables,
			     struct error *err)
{
	static const char *const defaults[] = {
		"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"HOME=/tmp",
		"LANG=C.UTF-8",
	};
	const struct sandbox_settings *settings = request->settings;
	variables->items = oci_new(request->arena, const char *, COUNT(defaults) + 1 + settings->env.count);
	for (size_t i = 0; i < COUNT(defaults); i++)
		set_variable(variables, defaults[i]);
	if (settings->tty.value)
		pass_variable(request, variables, "TERM");
	for_each(given, settings->env) {
		if (!**given || **given == '=')
			return fail_at(err, ERROR_MISSING_VALUE, "--env", "the variable's name is missing");
		if (strchr(*given, '='))
			set_variable(variables, *given);
		else
			pass_variable(request, variables, *given);
	}
	for_each(variable, *variables) {
		int length = (int)strcspn(*variable, "=");
		if (check_text(oci_format(request->arena, "--env: %.*s", length, *variable), *variable, err) <
		    0)
			return -1;
	}
	return 0;
}

static struct oci_id_mappings map_one(struct oci_arena *arena, uint32_t inside, uint32_t outside)
{
	struct oci_id_mappings mappings = { oci_new(arena, struct oci_id_mapping, 3), 1 };
	mappings.items[0] = (struct oci_id_mapping){ inside, outside, 1 };
	return mappings;
}

/* For a mount: the caller's files and the stand-in's change owners. Everyone else's stay theirs. */
static struct oci_id_mappings lend_to_stand_in(struct oci_arena *arena, uint32_t id)
{
	struct oci_id_mappings mappings = map_one(arena, id, STAND_IN_ID);
	if (id > 0 && id < STAND_IN_ID)
		mappings.items[mappings.count++] = (struct oci_id_mapping){ 0, 0, id };
	if (id < STAND_IN_ID - 1)
		mappings.items[mappings.count++] =
			(struct oci_id_mapping){ id + 1, id + 1, STAND_IN_ID - id - 1 };
	return mappings;
}

static void set_identity(const struct sandbox_request *request, struct oci_config *config)
{
	bool stands_in = request->is_host_root;
	uint32_t uid = stands_in || !request->uid ? NOBODY : request->uid;
	uint32_t gid = stands_in || !request->gid ? NOBODY : request->gid;
	config->process.user =
		(struct oci_user){ true, { true, uid }, { true, gid }, { true, request->umask } };
	config->linux_.uid_mappings = map_one(request->arena, uid, stands_in ? STAND_IN_ID : request->uid);
	config->linux_.gid_mappings = map_one(request->arena, gid, stands_in ? STAND_IN_ID : request->gid);
}

static struct oci_mount *add_mount(struct oci_arena *arena, struct oci_mounts *mounts, const char *type,
				   const char *destination, const char *options)
{
	struct oci_mount *mount = &mounts->items[mounts->count++];
	*mount = (struct oci_mount){ destination, type, type, strings_split(arena, options, " ") };
	return mount;
}

static int build_mounts(const struct sandbox_request *request, const struct view *view, uint64_t memory,
			struct oci_mounts *mounts, struct error *err)
{
	struct oci_arena *arena = request->arena;
	uint64_t size = memory ? memory : DEFAULT_TMP_SIZE;
	const char *scratch = oci_format(arena, "nosuid nodev mode=1777 size=%" PRIu64 " nr_inodes=%" PRIu64,
					 size, size / BYTES_PER_INODE);
	mounts->items = oci_new(arena, struct oci_mount, OWN_MOUNTS + view->binds.count);
	add_mount(arena, mounts, "tmpfs", "/", "nosuid nodev mode=755");
	add_mount(arena, mounts, "proc", "/proc", "nosuid nodev noexec");
	add_mount(arena, mounts, "devpts", "/dev/pts", "nosuid noexec ptmxmode=0666 mode=0620 max=64");
	add_mount(arena, mounts, "tmpfs", "/dev/shm", scratch);
	add_mount(arena, mounts, "tmpfs", "/tmp", scratch);

	for_each(bind, view->binds) {
		bool mapped = request->is_host_root && bind->as_caller;
		const char *what = oci_format(arena, "the path \"%s\"", bind->source);
		if (check_text(what, bind->source, err) < 0 || check_text(what, bind->destination, err) < 0)
			return -1;
		struct oci_mount *mount = add_mount(
			arena, mounts, "bind", bind->destination,
			oci_format(arena, "rbind rnosuid rnodev%s%s%s", bind->writable ? "" : " rro",
				   bind->keeps_link ? " copy-symlink" : "", mapped ? " ridmap" : ""));
		mount->source = bind->source;
		if (mapped) {
			mount->uid_mappings = lend_to_stand_in(arena, request->uid);
			mount->gid_mappings = lend_to_stand_in(arena, request->gid);
		}
	}
	for_each(path, view->masks)
		if (check_text(oci_format(arena, "the path \"%s\"", *path), *path, err) < 0)
			return -1;
	return check_text("--cwd: the path", view->cwd, err);
}

static struct oci_namespaces list_namespaces(struct oci_arena *arena, bool host_network)
{
	static const char *const types[] = { "user", "pid", "mount", "ipc", "uts", "cgroup", "network" };
	struct oci_namespaces list = { oci_new(arena, struct oci_namespace, COUNT(types)),
				       COUNT(types) - host_network };
	for (size_t i = 0; i < list.count; i++)
		list.items[i].type = types[i];
	return list;
}

static struct oci_map list_annotations(struct oci_arena *arena, const struct sandbox_settings *settings)
{
	const struct oci_pair all[] = {
		{ ANNOTATION_INIT, "true" },
		{ ANNOTATION_DIE_WITH_CALLER, "true" },
		{ ANNOTATION_RELAY_FILES, "true" },
		{ ANNOTATION_LANDLOCK, "if-available" },
		{ ANNOTATION_END_ON_OOM, settings->memory ? "true" : NULL },
		{ ANNOTATION_TIMEOUT, settings->timeout },
		{ ANNOTATION_CPU_TIME, settings->cpu_time },
		{ ANNOTATION_OUTPUT_LIMIT, settings->output_limit },
	};
	struct oci_map map = { oci_new(arena, struct oci_pair, COUNT(all)), 0 };
	for (size_t i = 0; i < COUNT(all); i++)
		if (all[i].value)
			map.items[map.count++] = all[i];
	return map;
}

static struct oci_resources list_resources(struct oci_arena *arena, const struct sandbox_settings *settings,
					   uint64_t memory)
{
	/* A container may open the tun device unless a rule names it, and a sandbox has no use for it. */
	struct oci_device_rule *no_tun = oci_new(arena, struct oci_device_rule, 1);
	*no_tun = (struct oci_device_rule){
		.type = "c", .major = { true, 10 }, .minor = { true, 200 }, .access = "rw"
	};
	struct oci_resources resources = { .set = true, .devices = { no_tun, 1 } };
	struct oci_i64 bytes = { true, (int64_t)memory };
	if (memory) /* swap counts both, so this leaves none */
		resources.memory = (struct oci_memory){ .set = true, .limit = bytes, .swap = bytes };
	if (settings->pids.set) /* the tiny init is one more */
		resources.pids = (struct oci_pids){ true, { true, (int64_t)settings->pids.value + 1 } };
	return resources;
}

int sandbox_spec(const struct sandbox_request *request, struct oci_config *config, struct error *err)
{
	struct oci_arena *arena = request->arena;
	const struct sandbox_settings *settings = request->settings;
	struct choices choices = { 0 };
	struct view view;
	if (read_choices(settings, &choices, err) < 0 ||
	    view_build(arena, settings, choices.host_network, request->reserved, &view, err) < 0)
		return -1;
	for_each(word, request->command)
		if (check_text(oci_format(arena, "the argument \"%s\"", *word), *word, err) < 0)
			return -1;

	struct oci_rlimit *no_core = oci_new(arena, struct oci_rlimit, 1);
	no_core->type = "RLIMIT_CORE";
	*config = (struct oci_config){
		.oci_version = OCI_VERSION_MAX,
		.process = {
			.set = true,
			.terminal = settings->tty.value,
			.args = request->command,
			.cwd = view.cwd,
			.rlimits = { no_core, 1 },
			.no_new_privileges = { true, true },
		},
		/* The first mount covers it. It only has to exist on every host, and to hold no source of a bind. */
		.root = { true, "/dev/pts", .readonly = true },
		.hostname = "localhost", /* the one name that every /etc/hosts resolves */
		.annotations = list_annotations(arena, settings),
		.linux_ = {
			.set = true,
			.resources = list_resources(arena, settings, choices.memory),
			.namespaces = list_namespaces(arena, choices.host_network),
			.seccomp = sandbox_syscalls(arena),
			.rootfs_propagation = "rprivate", /* a later mount of the host's would arrive writable */
			.masked_paths = view.masks,
			.readonly_paths = strings_split(arena, "/proc/sys", " "),
		},
	};
	set_identity(request, config);
	if (build_environment(request, &config->process.env, err) < 0)
		return -1;
	return build_mounts(request, &view, choices.memory, &config->mounts, err);
}
