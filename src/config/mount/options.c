/* The words of a mount's options, and what each does to its plan. */
#include <string.h>
#include <strings.h>
#include <sys/mount.h>

#include "config/mount/plan.h"
#include "libocispec/list.h"
#include "sys/text/strings.h"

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
	SOURCE_NOFOLLOW,
	DESTINATION_NOFOLLOW,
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
	{ "src-nofollow", NULL, SOURCE_NOFOLLOW },
	{ "dest-nofollow", NULL, DESTINATION_NOFOLLOW },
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
	struct oci_strings names = { 0 };
	for (size_t i = 0; i < COUNT(options); i++) {
		list_add(arena, &names, options[i].word);
		if (options[i].recursive_word)
			list_add(arena, &names, options[i].recursive_word);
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
	case SOURCE_NOFOLLOW:
		return !recursive && plan->source_nofollow && !plan->copy_symlink;
	case DESTINATION_NOFOLLOW:
		return !recursive && plan->destination_nofollow;
	default:
		return false;
	}
}

struct oci_strings mount_option_words(struct oci_arena *arena, const struct mount_plan *plan)
{
	struct oci_strings words = strings_empty(arena);
	for (const struct option *option = options; option < options + COUNT(options); option++) {
		if (is_in_force(option, false, plan))
			list_add(arena, &words, option->word);
		if (is_in_force(option, true, plan))
			list_add(arena, &words, option->recursive_word);
	}
	for_each(parameter, plan->parameters) {
		bool secret = strstr(parameter->key, "pass") || strstr(parameter->key, "secret");
		list_add(arena, &words,
			 parameter->value && !secret
				 ? oci_format(arena, "%s=%s", parameter->key, parameter->value)
				 : parameter->key);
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

bool mount_is_restriction(const char *word)
{
	for (const struct option *option = options; option < options + COUNT(options); option++)
		if (option->effect == FLAG_SET &&
		    (strcasecmp(word, option->word) == 0 || strcasecmp(word, option->recursive_word) == 0))
			return true;
	return false;
}

struct reader {
	struct oci_arena *arena;
	struct mount_plan *plan;
	unsigned atime_modes; /* one atime_bit for each mode that is chosen for the top, and not undone */
};

static unsigned atime_bit(uint64_t mode)
{
	return 1U << (mode / MOUNT_ATTR_NOATIME);
}

static void set_atime(struct mount_flags *flags, uint64_t mode)
{
	flags->clear |= MOUNT_ATTR__ATIME;
	flags->set = (flags->set & ~(uint64_t)MOUNT_ATTR__ATIME) | mode;
}

/* A recursive word that undoes a mode gives the kernel's default, relatime. */
static void apply_atime(const struct option *option, bool recursive, struct reader *reader)
{
	struct mount_flags *tree = &reader->plan->tree;
	if (!recursive && option->effect == ATIME_CHOOSE)
		reader->atime_modes |= atime_bit(option->value);
	else if (!recursive)
		reader->atime_modes &= ~atime_bit(option->value);
	else if (option->effect == ATIME_CHOOSE)
		set_atime(tree, option->value);
	else if (!(tree->clear & MOUNT_ATTR__ATIME) || (tree->set & MOUNT_ATTR__ATIME) == option->value)
		set_atime(tree, MOUNT_ATTR_RELATIME);
}

/* As with mount(2), strictatime wins over noatime and that over relatime, whatever their order. */
static void choose_atime(const struct reader *reader)
{
	static const uint64_t modes[] = { MOUNT_ATTR_RELATIME, MOUNT_ATTR_NOATIME, MOUNT_ATTR_STRICTATIME };
	for (size_t i = 0; i < COUNT(modes); i++)
		if (reader->atime_modes & atime_bit(modes[i]))
			set_atime(&reader->plan->top, modes[i]);
}

/* Whether mount(2) takes the option as one of its MS_* flags, other than a type of propagation. */
static bool is_mount_flag(enum effect effect)
{
	return effect == FLAG_SET || effect == FLAG_CLEAR || effect == ATIME_CHOOSE || effect == ATIME_UNDO ||
	       effect == SUPERBLOCK;
}

/* As with mount(8), a later word overrides its opposite. */
static void apply_option(const struct option *option, bool recursive, struct reader *reader)
{
	struct mount_plan *plan = reader->plan;
	struct mount_flags *flags = recursive ? &plan->tree : &plan->top;
	plan->names_flags |= !recursive && is_mount_flag(option->effect);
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
		apply_atime(option, recursive, reader);
		break;
	case PROPAGATE:
		list_add(reader->arena, &plan->propagation, { option->value, recursive });
		break;
	case BIND:
		plan->kind = plan->kind == MOUNT_REMOUNT ? MOUNT_REMOUNT : MOUNT_BIND;
		plan->recursive |= recursive;
		break;
	case IDMAP:
		plan->idmap = recursive ? REACH_TREE : REACH_TOP;
		break;
	case REMOUNT:
		plan->kind = MOUNT_REMOUNT;
		break;
	case COPY_UP:
		plan->copy_up = true;
		break;
	case COPY_SYMLINK:
		plan->copy_symlink = plan->source_nofollow = true;
		break;
	case SOURCE_NOFOLLOW:
		plan->source_nofollow = true;
		break;
	case DESTINATION_NOFOLLOW:
		plan->destination_nofollow = true;
		break;
	case SUPERBLOCK:
		list_add(reader->arena, &plan->parameters, { option->word, NULL });
		break;
	case NOTHING:
		break;
	}
}

static void apply_word(char *word, struct reader *reader)
{
	bool recursive = false;
	const struct option *option = option_find(word, &recursive);
	if (option) {
		apply_option(option, recursive, reader);
	} else if (*word && strncmp(word, "x-", 2) != 0) { /* x-* words are for other programs */
		char *value = word;
		strsep(&value, "=");
		list_add(reader->arena, &reader->plan->parameters, { word, value });
	}
}

/*
 * Whether word is an option of overlay such as lowerdir=. In its value a backslash protects a comma, and a
 * quote means nothing.
 */
static bool names_layers(const char *word)
{
	size_t length = strcspn(word, "=,");
	return word[length] == '=' && length >= 3 && strncmp(word + length - 3, "dir", 3) == 0;
}

/* One string may hold several options. Commas inside double quotes, as in an SELinux context, are text. */
static int apply_words(const char *text, struct reader *reader, struct error *err)
{
	char *word = oci_alloc(reader->arena, strlen(text) + 1, 1);
	char *end = word;
	bool quoted = false;
	bool layers = names_layers(text);
	for (const char *next = text;; next++) {
		if (layers && *next == '\\' && next[1]) {
			*end++ = *next++;
			*end++ = *next;
		} else if (!layers && *next == '"') {
			quoted = !quoted;
		} else if (*next && (quoted || *next != ',')) {
			*end++ = *next;
		} else if (quoted) {
			return fail_at(err, ERROR_INVALID_VALUE, FIELD("%s.options", reader->plan->field),
				       "%s has an unclosed quote", text);
		} else {
			apply_word(word, reader);
			if (!*next)
				return 0;
			word = ++end;
			layers = names_layers(next + 1);
		}
	}
}

int mount_read_options(struct oci_arena *arena, const struct oci_strings *words, struct mount_plan *plan,
		       struct error *err)
{
	struct reader reader = { arena, plan };
	for_each(text, *words)
		if (apply_words(*text, &reader, err) < 0)
			return -1;
	choose_atime(&reader);
	return 0;
}
