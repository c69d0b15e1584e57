#include "policy/mount_plan.h"

#include <limits.h>
#include <string.h>
#include <sys/mount.h>

#include "sys/path.h"

#ifndef MOUNT_ATTR_NOSYMFOLLOW
#define MOUNT_ATTR_NOSYMFOLLOW 0x00200000 /* Linux 5.14 */
#endif

enum { MAX_PARAMETER_LENGTH = 255 }; /* of what fsconfig takes */

enum effect {
	FLAG_SET,
	FLAG_CLEAR,
	ATIME_CHOOSE,
	ATIME_UNDO,
	PROPAGATE,
	BIND,
	IDMAP,
	REMOUNT,
	COPY_UP,
	COPY_SYMLINK,
	SUPERBLOCK, /* passed to a new filesystem by name; a bind mount shares its source's */
	NOTHING,    /* the default, or has no effect on any current kernel */
};

struct option {
	const char *word;
	const char *recursive_word;
	enum effect effect;
	uint64_t value;
};

static const struct option options[] = {
	{ "ro", "rro", FLAG_SET, MOUNT_ATTR_RDONLY },
	{ "rw", "rrw", FLAG_CLEAR, MOUNT_ATTR_RDONLY },
	{ "nosuid", "rnosuid", FLAG_SET, MOUNT_ATTR_NOSUID },
	{ "suid", "rsuid", FLAG_CLEAR, MOUNT_ATTR_NOSUID },
	{ "nodev", "rnodev", FLAG_SET, MOUNT_ATTR_NODEV },
	{ "dev", "rdev", FLAG_CLEAR, MOUNT_ATTR_NODEV },
	{ "noexec", "rnoexec", FLAG_SET, MOUNT_ATTR_NOEXEC },
	{ "exec", "rexec", FLAG_CLEAR, MOUNT_ATTR_NOEXEC },
	{ "nodiratime", "rnodiratime", FLAG_SET, MOUNT_ATTR_NODIRATIME },
	{ "diratime", "rdiratime", FLAG_CLEAR, MOUNT_ATTR_NODIRATIME },
	{ "nosymfollow", "rnosymfollow", FLAG_SET, MOUNT_ATTR_NOSYMFOLLOW },
	{ "symfollow", "rsymfollow", FLAG_CLEAR, MOUNT_ATTR_NOSYMFOLLOW },
	{ "noatime", "rnoatime", ATIME_CHOOSE, MOUNT_ATTR_NOATIME },
	{ "atime", "ratime", ATIME_UNDO, MOUNT_ATTR_NOATIME },
	{ "relatime", "rrelatime", ATIME_CHOOSE, MOUNT_ATTR_RELATIME },
	{ "norelatime", "rnorelatime", ATIME_UNDO, MOUNT_ATTR_RELATIME },
	{ "strictatime", "rstrictatime", ATIME_CHOOSE, MOUNT_ATTR_STRICTATIME },
	{ "nostrictatime", "rnostrictatime", ATIME_UNDO, MOUNT_ATTR_STRICTATIME },
	{ "private", "rprivate", PROPAGATE, MS_PRIVATE },
	{ "shared", "rshared", PROPAGATE, MS_SHARED },
	{ "slave", "rslave", PROPAGATE, MS_SLAVE },
	{ "unbindable", "runbindable", PROPAGATE, MS_UNBINDABLE },
	{ "bind", "rbind", BIND },
	{ "idmap", "ridmap", IDMAP },
	{ "remount", NULL, REMOUNT },
	{ "tmpcopyup", NULL, COPY_UP },
	{ "copy-symlink", NULL, COPY_SYMLINK },
	{ "sync", NULL, SUPERBLOCK },
	{ "async", NULL, SUPERBLOCK },
	{ "dirsync", NULL, SUPERBLOCK },
	{ "lazytime", NULL, SUPERBLOCK },
	{ "nolazytime", NULL, SUPERBLOCK },
	{ "mand", NULL, SUPERBLOCK },
	{ "nomand", NULL, SUPERBLOCK },
	{ "defaults", NULL, NOTHING },
	{ "iversion", NULL, NOTHING },
	{ "noiversion", NULL, NOTHING },
	{ "silent", NULL, NOTHING },
	{ "loud", NULL, NOTHING },
};

static const struct option *option_find(const char *word, bool *recursive)
{
	for (const struct option *option = options; option < options + COUNT(options); option++) {
		*recursive = option->recursive_word && strcmp(word, option->recursive_word) == 0;
		if (*recursive || strcmp(word, option->word) == 0)
			return option;
	}
	return NULL;
}

struct oci_strings mount_option_names(struct oci_arena *arena)
{
	struct oci_strings names = { oci_new(arena, const char *, 2 * COUNT(options) + 1), 0 };
	for (size_t i = 0; i < COUNT(options); i++) {
		names.items[names.count++] = options[i].word;
		if (options[i].recursive_word)
			names.items[names.count++] = options[i].recursive_word;
	}
	return names;
}

static bool is_in_force(const struct option *option, bool recursive, const struct mount_plan *plan)
{
	const struct mount_flags *flags = recursive ? &plan->tree : &plan->top;
	switch (option->effect) {
	case FLAG_SET:
		return flags->set & option->value;
	case FLAG_CLEAR:
		return flags->clear & option->value;
	case ATIME_CHOOSE:
		return flags->clear & MOUNT_ATTR__ATIME && (flags->set & MOUNT_ATTR__ATIME) == option->value;
	case PROPAGATE:
		for_each(step, plan->propagation)
			if (step->type == option->value && step->recursive == recursive)
				return true;
		return false;
	case IDMAP:
		return plan->idmap == (recursive ? REACH_TREE : REACH_TOP);
	case COPY_UP:
		return !recursive && plan->copy_up;
	case COPY_SYMLINK:
		return !recursive && plan->copy_symlink;
	default:
		return false;
	}
}

struct oci_strings mount_option_words(struct oci_arena *arena, const struct mount_plan *plan)
{
	struct oci_strings words = {
		oci_new(arena, const char *, 2 * COUNT(options) + plan->parameters.count), 0
	};
	for (const struct option *option = options; option < options + COUNT(options); option++) {
		if (is_in_force(option, false, plan))
			words.items[words.count++] = option->word;
		if (is_in_force(option, true, plan))
			words.items[words.count++] = option->recursive_word;
	}
	for_each(parameter, plan->parameters) {
		bool secret = strstr(parameter->key, "pass") || strstr(parameter->key, "secret");
		words.items[words.count++] =
			parameter->value && !secret
				? oci_format(arena, "%s=%s", parameter->key, parameter->value)
				: parameter->key;
	}
	return words;
}

const char *mount_flag_name(uint64_t flag)
{
	for (size_t i = 0; i < COUNT(options); i++)
		if (options[i].effect == FLAG_SET && options[i].value == flag)
			return options[i].word;
	return "atime";
}

bool mount_parse_propagation(const char *word, struct mount_propagation *propagation)
{
	bool recursive = false;
	const struct option *option = option_find(word, &recursive);
	if (!option || option->effect != PROPAGATE)
		return false;
	*propagation = (struct mount_propagation){ option->value, recursive };
	return true;
}

bool mount_is_sealed_late(const struct mount_plan *plan)
{
	return plan->kind == MOUNT_NEW && strcmp(plan->type, "tmpfs") == 0 &&
	       (plan->top.set | plan->tree.set) & MOUNT_ATTR_RDONLY;
}

bool mount_shows_kernel(const struct mount_plan *plan)
{
	if (plan->kind == MOUNT_BIND)
		return strcmp(plan->destination, "/proc") == 0 || strcmp(plan->destination, "/sys") == 0;
	return plan->kind == MOUNT_NEW &&
	       (strcmp(plan->type, "proc") == 0 || strcmp(plan->type, "sysfs") == 0);
}

bool mount_has_parameter(const struct mount_plan *plan, const char *key)
{
	for_each(parameter, plan->parameters)
		if (strcmp(parameter->key, key) == 0)
			return true;
	return false;
}

static void add_parameter(struct mount_plan *plan, const char *key, const char *value)
{
	plan->parameters.items[plan->parameters.count++] = (struct oci_pair){ key, value };
}

/* The atime modes are one field, not three bits. Undoing a mode gives the kernel's default, relatime. */
static void apply_atime(const struct option *option, struct mount_flags *flags)
{
	if (option->effect == ATIME_UNDO && (flags->set & MOUNT_ATTR__ATIME) != option->value &&
	    flags->clear & MOUNT_ATTR__ATIME)
		return;
	flags->clear |= MOUNT_ATTR__ATIME;
	flags->set &= ~(uint64_t)MOUNT_ATTR__ATIME;
	flags->set |= option->effect == ATIME_CHOOSE ? option->value : MOUNT_ATTR_RELATIME;
}

/* As with mount(8), a later word overrides an earlier one. */
static void apply_option(const struct option *option, bool recursive, struct mount_plan *plan)
{
	struct mount_flags *flags = recursive ? &plan->tree : &plan->top;
	switch (option->effect) {
	case FLAG_SET:
		flags->set |= option->value;
		flags->clear &= ~option->value;
		break;
	case FLAG_CLEAR:
		flags->clear |= option->value;
		flags->set &= ~option->value;
		break;
	case ATIME_CHOOSE:
	case ATIME_UNDO:
		apply_atime(option, flags);
		break;
	case PROPAGATE:
		plan->propagation.items[plan->propagation.count++] =
			(struct mount_propagation){ option->value, recursive };
		break;
	case BIND:
		plan->kind = plan->kind == MOUNT_CHANGE ? MOUNT_CHANGE : MOUNT_BIND;
		plan->recursive |= recursive;
		break;
	case IDMAP:
		plan->idmap = recursive ? REACH_TREE : REACH_TOP;
		break;
	case REMOUNT:
		plan->kind = MOUNT_CHANGE;
		break;
	case COPY_UP:
		plan->copy_up = true;
		break;
	case COPY_SYMLINK:
		plan->copy_symlink = true;
		break;
	case SUPERBLOCK:
		add_parameter(plan, option->word, NULL);
		break;
	case NOTHING:
		break;
	}
}

static void apply_word(char *word, struct mount_plan *plan)
{
	bool recursive = false;
	const struct option *option = option_find(word, &recursive);
	if (option) {
		apply_option(option, recursive, plan);
		return;
	}
	if (!*word || strncmp(word, "x-", 2) == 0) /* notes for other programs */
		return;

	char *value = word;
	strsep(&value, "=");
	/* A stack of layers can outgrow one parameter. Linux 6.8 and later take them singly. */
	if (value && strcmp(word, "lowerdir") == 0 && strlen(value) > MAX_PARAMETER_LENGTH &&
	    !strchr(value, '\\'))
		while (value)
			add_parameter(plan, "lowerdir+", strsep(&value, ":"));
	else
		add_parameter(plan, word, value);
}

/* One string may hold several options. Commas inside double quotes, as in an SELinux context, are text. */
static int apply_words(struct oci_arena *arena, const char *text, struct mount_plan *plan, struct error *err)
{
	char *word = oci_alloc(arena, strlen(text) + 1, 1);
	char *end = word;
	bool quoted = false;
	for (const char *next = text;; next++) {
		if (*next == '"') {
			quoted = !quoted;
		} else if (*next && (quoted || *next != ',')) {
			*end++ = *next;
		} else if (quoted) {
			return fail_config(err, "%s.options: %s has an unclosed quote", plan->field, text);
		} else {
			apply_word(word, plan);
			if (!*next)
				return 0;
			word = ++end;
		}
	}
}

static int plan_options(struct oci_arena *arena, const struct oci_strings *words, struct mount_plan *plan,
			struct error *err)
{
	size_t most = words->count;
	for_each(text, *words)
		for (const char *next = *text; (next = strpbrk(next, ",:")); next++)
			most++;
	plan->parameters.items = oci_new(arena, struct oci_pair, most);
	plan->propagation.items = oci_new(arena, struct mount_propagation, most);
	for_each(text, *words)
		if (apply_words(arena, *text, plan, err) < 0)
			return -1;
	return 0;
}

/* What engines and fstab leave on a bind mount, none of which asks for a restriction. */
static bool is_leftover(const char *word)
{
	static const char *const words[] = { "z",           "Z",         "U",          "nocopy",
					     "cached",      "delegated", "consistent", "newinstance",
					     "notmpcopyup", "noswap",    "acl",        "seclabel",
					     "auto",        "noauto",    "nofail",     "_netdev" };
	for (size_t i = 0; i < COUNT(words); i++)
		if (strcmp(word, words[i]) == 0)
			return true;
	return false;
}

/* Restrictions in the syntax of an engine's --mount. A bind or cgroup mount would drop them as parameters. */
static int check_misspelled(const struct mount_plan *plan, struct error *err)
{
	for_each(parameter, plan->parameters) {
		bool recursive = false;
		const struct option *option = option_find(parameter->key, &recursive);
		bool readonly = strcmp(parameter->key, "readonly") == 0;
		if (!readonly && !(option && option->effect == FLAG_SET))
			continue;
		suggest(err, "write just \"%s\", or leave it out", readonly ? "ro" : parameter->key);
		return fail_config(err, "%s.options: \"%s%s%s\" is not an option", plan->field,
				   parameter->key, parameter->value ? "=" : "",
				   parameter->value ? parameter->value : "");
	}
	return 0;
}

static int plan_bind(struct oci_arena *arena, const struct mount_request *request, struct mount_plan *plan,
		     struct error *err)
{
	if (!plan->source)
		return fail_config(err, "%s.source: a bind mount needs one", plan->field);
	plan->source = path_from(arena, request->bundle, plan->source);
	/*
	 * This stands in for a sysfs that a rootless container may not mount, and that would have
	 * nothing below it.
	 */
	if (strcmp(plan->source, "/sys") == 0 && !(plan->tree.clear & MOUNT_ATTR_RDONLY))
		plan->tree.set |= plan->top.set & MOUNT_ATTR_RDONLY;

	/*
	 * Engines leave a tmpfs's size= or mode= on the bind mount that replaces it. A lone word may
	 * be a typo.
	 */
	for_each(parameter, plan->parameters) {
		bool recursive = false;
		if (strcmp(parameter->key, "idmap") == 0) {
			suggest(err, "give the ranges in the mount's uidMappings and gidMappings");
			return fail_config(err, "%s.options: idmap takes no value", plan->field);
		}
		if (!parameter->value && !option_find(parameter->key, &recursive) &&
		    !is_leftover(parameter->key)) {
			suggest(err, "`cleat features` lists the options");
			return fail_config(err, "%s.options: \"%s\" is not an option of a bind mount",
					   plan->field, parameter->key);
		}
	}
	plan->parameters.count = 0;
	return 0;
}

static int plan_filesystem(const struct mount_plan *plan, struct error *err)
{
	if (plan->kind == MOUNT_NEW && !*plan->type) {
		suggest(err, "name a filesystem, or add bind to the options");
		return fail_config(err, "%s.type: a value is required", plan->field);
	}
	for_each(parameter, plan->parameters)
		if (parameter->value && strlen(parameter->value) > MAX_PARAMETER_LENGTH)
			return fail_config(err, "%s.options: the value of %s is longer than %d bytes",
					   plan->field, parameter->key, MAX_PARAMETER_LENGTH);
	return 0;
}

static int plan_idmap(const struct oci_mount *spec, const struct mount_request *request,
		      struct mount_plan *plan, struct error *err)
{
	bool listed = spec->uid_mappings.count || spec->gid_mappings.count;
	if (listed && plan->idmap == REACH_NONE) /* Podman sends the mappings without the option */
		plan->idmap = REACH_TOP;
	if (plan->idmap == REACH_NONE)
		return 0;
	if (plan->kind != MOUNT_BIND)
		return fail_config(err, "%s: only a bind mount can be idmapped", plan->field);
	if (listed)
		return idmap_plan(plan->field, &spec->uid_mappings, &spec->gid_mappings, &plan->mappings,
				  err);
	if (request->has_user_namespace)
		return 0;
	suggest(err, "give the mount uidMappings and gidMappings, or the container a user namespace");
	return fail_config(err, "%s.options: there are no mappings for idmap to use", plan->field);
}

int mount_plan(struct oci_arena *arena, const struct oci_mount *spec, const char *field,
	       const struct mount_request *request, struct mount_plan *plan, struct error *err)
{
	if (!spec->destination || !*spec->destination)
		return fail_config(err, "%s.destination: a path is required", field);
	if (strlen(spec->destination) >= PATH_MAX - 1)
		return fail_config(err, "%s.destination: longer than %d bytes", field, PATH_MAX - 2);
	*plan = (struct mount_plan){
		.field = field,
		.type = spec->type ? spec->type : "",
		.source = spec->source && *spec->source ? spec->source : NULL,
		.destination = path_tidy(arena, spec->destination),
	};
	if (strcmp(plan->type, "bind") == 0)
		plan->kind = MOUNT_BIND;
	else if (strcmp(plan->type, "cgroup") == 0 || strcmp(plan->type, "cgroup2") == 0)
		plan->kind = MOUNT_CGROUP;

	if (plan_options(arena, &spec->options, plan, err) < 0 || check_misspelled(plan, err) < 0 ||
	    (plan->kind == MOUNT_BIND ? plan_bind(arena, request, plan, err) : plan_filesystem(plan, err)) <
		    0)
		return -1;
	if (plan->copy_up && (plan->kind != MOUNT_NEW || strcmp(plan->type, "tmpfs") != 0))
		return fail_config(err, "%s.options: tmpcopyup needs a tmpfs", field);
	if (plan->copy_symlink && plan->kind != MOUNT_BIND)
		return fail_config(err, "%s.options: copy-symlink needs a bind mount", field);
	return plan_idmap(spec, request, plan, err);
}
