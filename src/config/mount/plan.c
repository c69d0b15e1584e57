#include "config/mount/plan.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "libocispec/list.h"
#include "sys/text/path.h"

bool mount_turns_read_only_late(const struct mount_plan *plan)
{
	return plan->kind == MOUNT_NEW && strcmp(plan->type, "tmpfs") == 0 &&
	       (plan->top.set | plan->tree.set) & MOUNT_ATTR_RDONLY;
}

bool mount_is_proc_or_sysfs(const struct mount_plan *plan)
{
	if (plan->kind == MOUNT_BIND)
		return strcmp(plan->destination, "/proc") == 0 || strcmp(plan->destination, "/sys") == 0;
	return plan->kind == MOUNT_NEW &&
	       (strcmp(plan->type, "proc") == 0 || strcmp(plan->type, "sysfs") == 0);
}

struct mount_flags mount_restrictions(const struct mount_plan *plan)
{
	uint64_t atime = MOUNT_ATTR__ATIME | MOUNT_ATTR_NODIRATIME;
	return (struct mount_flags){ .set = (plan->top.set | plan->tree.set) & ~atime };
}

bool mount_has_parameter(const struct mount_plan *plan, const char *key)
{
	for_each(parameter, plan->parameters)
		if (strcmp(parameter->key, key) == 0)
			return true;
	return false;
}

/*
 * Words that a bind mount ignores without a warning. Engines and fstab leave some of them behind, and the
 * others are flags of the filesystem, which a bind mount shares with its source.
 */
static bool is_leftover(const char *word)
{
	static const char *const words[] = { "z",           "Z",         "U",          "nocopy",
					     "cached",      "delegated", "consistent", "newinstance",
					     "notmpcopyup", "noswap",    "acl",        "seclabel",
					     "auto",        "noauto",    "nofail",     "_netdev",
					     "sync",        "async",     "dirsync",    "lazytime",
					     "nolazytime",  "mand",      "nomand" };
	for (size_t i = 0; i < COUNT(words); i++)
		if (strcmp(word, words[i]) == 0)
			return true;
	return false;
}

/*
 * Refuses a restriction that is spelt as for an engine's --mount, such as readonly or ro=true. It would count
 * as a parameter, which a bind or cgroup mount drops.
 */
static int check_misspelled(const struct mount_plan *plan, struct error *err)
{
	for_each(parameter, plan->parameters) {
		bool readonly = strcasecmp(parameter->key, "readonly") == 0 ||
				strcasecmp(parameter->key, "read-only") == 0;
		if (!readonly && !mount_is_restriction(parameter->key))
			continue;
		if (readonly || parameter->value)
			suggest(err, "write just \"%s\", or leave it out", readonly ? "ro" : parameter->key);
		else
			suggest(err, "write it in lower case");
		return fail_at(err, ERROR_INVALID_VALUE, FIELD("%s.options", plan->field),
			       "\"%s%s%s\" is not an option", parameter->key, parameter->value ? "=" : "",
			       parameter->value ? parameter->value : "");
	}
	return 0;
}

static int plan_bind(struct oci_arena *arena, const struct mount_request *request, struct mount_plan *plan,
		     struct error *err)
{
	if (!plan->source)
		return fail_at(err, ERROR_MISSING_VALUE, FIELD("%s.source", plan->field),
			       "a bind mount needs one");
	plan->source = path_from(arena, request->bundle, plan->source);
	/*
	 * A rootless container binds the host's /sys in place of a new sysfs. Unlike a new one, it brings the
	 * host's cgroups along, so ro is made to reach those too.
	 */
	if (strcmp(plan->source, "/sys") == 0 && strcmp(plan->destination, "/sys") == 0 &&
	    !(plan->tree.clear & MOUNT_ATTR_RDONLY))
		plan->tree.set |= plan->top.set & MOUNT_ATTR_RDONLY;

	/*
	 * Engines leave a tmpfs's size= or mode= on the bind mount that replaces it, so those pass in
	 * silence. A word without a value may be a mistyped flag.
	 */
	for_each(parameter, plan->parameters)
		if (!parameter->value && !is_leftover(parameter->key))
			log_warning_at(request->log, FIELD("%s.options", plan->field),
				       "\"%s\" is not an option of a bind mount, and is ignored",
				       parameter->key);
	plan->parameters.count = 0;
	return 0;
}

/*
 * An overlay's list of layers can outgrow what mount(2) takes. This gives each layer a parameter of its own,
 * of which Linux 6.8 and later take any number.
 */
static void split_layers(struct oci_arena *arena, struct mount_plan *plan)
{
	struct oci_map split = { 0 };
	for_each(parameter, plan->parameters) {
		const char *layers = parameter->value;
		if (!layers || strcmp(parameter->key, "lowerdir") != 0 || strchr(layers, '\\')) {
			list_add(arena, &split, *parameter);
			continue;
		}
		const char *key = "lowerdir+";
		for (char *rest = oci_copy(arena, layers, strlen(layers)); rest;) {
			const char *layer = strsep(&rest, ":");
			if (*layer)
				list_add(arena, &split, { key, layer });
			else
				key = "datadir+"; /* the layers after "::" hold only data */
		}
	}
	plan->parameters = split;
}

static int plan_filesystem(struct oci_arena *arena, struct mount_plan *plan, struct error *err)
{
	if (plan->kind == MOUNT_NEW && !*plan->type) {
		suggest(err, "name a filesystem, or add bind to the options");
		return fail_at(err, ERROR_MISSING_VALUE, FIELD("%s.type", plan->field),
			       "a value is required");
	}
	size_t length = 0;
	for_each(parameter, plan->parameters)
		length += strlen(parameter->key) + (parameter->value ? 1 + strlen(parameter->value) : 0) + 1;
	if (length <= (size_t)getpagesize())
		return 0;
	split_layers(arena, plan);
	for_each(parameter, plan->parameters)
		if (parameter->value && strlen(parameter->value) > MOUNT_LONGEST_PARAMETER)
			return fail_at(
				err, ERROR_INVALID_VALUE, FIELD("%s.options", plan->field),
				"the value of %s is longer than %d bytes, and all of them longer than %d",
				parameter->key, MOUNT_LONGEST_PARAMETER, getpagesize() - 1);
	return 0;
}

/* Removes crun's idmap=uids=...;gids=... from the filesystem's parameters. Returns its value, or null. */
static const char *take_idmap_text(struct mount_plan *plan)
{
	const char *text = NULL;
	size_t kept = 0;
	for_each(parameter, plan->parameters) {
		bool recursive = strcmp(parameter->key, "ridmap") == 0;
		if (recursive || strcmp(parameter->key, "idmap") == 0) {
			text = parameter->value;
			plan->idmap = recursive ? REACH_TREE : REACH_TOP;
		} else {
			plan->parameters.items[kept++] = *parameter;
		}
	}
	plan->parameters.count = kept;
	return text;
}

static int plan_idmap(struct oci_arena *arena, const struct oci_mount *spec,
		      const struct mount_request *request, struct mount_plan *plan, struct error *err)
{
	const char *text = take_idmap_text(plan);
	bool listed = spec->uid_mappings.count || spec->gid_mappings.count;
	if (listed && plan->idmap == REACH_NONE) /* Podman sends the mappings without the option */
		plan->idmap = REACH_TOP;
	if (plan->idmap == REACH_NONE)
		return 0;
	if (plan->kind != MOUNT_BIND && plan->kind != MOUNT_NEW)
		return fail_at(err, ERROR_CONFLICT, plan->field,
			       "a cgroup mount or a remount cannot be idmapped");
	if (listed)
		return idmap_plan(plan->field, &spec->uid_mappings, &spec->gid_mappings, &plan->mappings,
				  err);
	if (text)
		return idmap_parse(arena, plan->field, text, request->container, &plan->mappings, err);
	if (!request->has_user_namespace) {
		suggest(err, "give the mount uidMappings and gidMappings, or the container a user namespace");
		return fail_at(err, ERROR_CONFLICT, FIELD("%s.options", plan->field),
			       "there are no mappings for idmap to use");
	}
	/* A filesystem that is made in the container's user namespace has its ids already. */
	if (plan->kind == MOUNT_NEW)
		plan->idmap = REACH_NONE;
	return 0;
}

int mount_plan(struct oci_arena *arena, const struct oci_mount *spec, const char *field,
	       const struct mount_request *request, struct mount_plan *plan, struct error *err)
{
	if (!spec->destination || !*spec->destination)
		return fail_at(err, ERROR_MISSING_VALUE, FIELD("%s.destination", field),
			       "a path is required");
	if (strlen(spec->destination) >= PATH_MAX - 1)
		return fail_at(err, ERROR_INVALID_VALUE, FIELD("%s.destination", field),
			       "longer than %d bytes", PATH_MAX - 2);
	*plan = (struct mount_plan){
		.field = field,
		.type = spec->type ? spec->type : "",
		.source = spec->source && *spec->source ? spec->source : NULL,
		.destination = path_collapse(arena, spec->destination),
	};
	if (strcmp(plan->type, "bind") == 0)
		plan->kind = MOUNT_BIND;
	else if (strcmp(plan->type, "cgroup") == 0 || strcmp(plan->type, "cgroup2") == 0)
		plan->kind = MOUNT_CGROUP;

	if (mount_read_options(arena, &spec->options, plan, err) < 0)
		return -1;
	if (check_misspelled(plan, err) < 0)
		return -1;
	if (plan_idmap(arena, spec, request, plan, err) < 0)
		return -1;
	/* An option for another kind of mount has no effect. */
	plan->copy_up &= plan->kind == MOUNT_NEW && strcmp(plan->type, "tmpfs") == 0;
	if (plan->kind == MOUNT_BIND)
		return plan_bind(arena, request, plan, err);
	plan->copy_symlink = plan->source_nofollow = plan->destination_nofollow = false;
	return plan_filesystem(arena, plan, err);
}
