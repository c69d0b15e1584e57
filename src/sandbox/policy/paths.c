#include "sandbox/policy/paths.h"

#include <ctype.h>
#include <string.h>

#include "libocispec/list.h"
#include "sandbox/locate.h"
#include "sys/text/path.h"

struct expander {
	struct oci_arena *arena;
	const char *const *environment;
	struct error *err;
};

const char *policy_variable(const char *const *environment, const char *name)
{
	size_t length = strlen(name);
	for (const char *const *entry = environment; *entry; entry++)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return (*entry)[length + 1] ? *entry + length + 1 : NULL;
	return NULL;
}

/* With ":/" in it, the value would be taken for a source and a destination. */
static const char *tidy_folder(struct oci_arena *arena, const char *name, const char *value,
			       struct error *err)
{
	if (*value == '/' && !strstr(value, ":/"))
		return path_tidy(arena, value);
	suggest(err, "set %s to the absolute path of one folder", name);
	error_set(err, ERROR_PATH_UNUSABLE, 0, NULL, "cannot use %s, which is \"%s\"", name, value);
	return NULL;
}

const char *policy_home(struct oci_arena *arena, const char *const *environment, struct error *err)
{
	const char *home = policy_variable(environment, "HOME");
	if (home)
		return tidy_folder(arena, "HOME", home, err);
	suggest(err, "set HOME to your home folder");
	error_set(err, ERROR_PATH_UNUSABLE, 0, NULL, "the home folder is needed, but HOME is not set");
	return NULL;
}

/* Only "~" and "~/..." count: "~draft" is the name of a file. */
static int expand_home(const struct expander *expander, const char **path)
{
	if (strcmp(*path, "~") != 0 && strncmp(*path, "~/", 2) != 0)
		return 0;
	const char *home = policy_home(expander->arena, expander->environment, expander->err);
	if (!home)
		return -1;
	*path = path_tidy(expander->arena, oci_format(expander->arena, "%s%s", home, *path + 1));
	return 0;
}

static bool is_share(const struct sandbox_option *option)
{
	return strcmp(option->value, "SRC[:DEST]") == 0;
}

/* A variable such as GOROOT that was set too widely must not give away all of the caller's files. */
static int check_narrow(const struct expander *expander, const char *name, const char *path)
{
	struct oci_arena *arena = expander->arena;
	const char *home = policy_variable(expander->environment, "HOME");
	if (!path_below(path_collapse(arena, home ? home : "/"), path_collapse(arena, path)))
		return 0;
	suggest(expander->err, "unset %s, or set it to a folder of its own", name);
	return fail(expander->err, ERROR_UNSAFE, "%s leads to %s, which holds the whole home folder", name,
		    path);
}

/* The brace that closes "${NAME}" at the start of path, or null. */
static const char *find_variable_end(const char *path)
{
	if (strncmp(path, "${", 2) != 0)
		return NULL;
	const char *end = path + 2;
	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	return end > path + 2 && *end == '}' ? end : NULL;
}

/*
 * Sets *path to null if it starts with a variable that the caller lacks. A slip such as "$HOME" is refused,
 * as it would be skipped for an absent file, and could drop a protection.
 */
static int expand_variable(const struct expander *expander, const struct sandbox_option *option,
			   const char **path)
{
	if (**path != '$')
		return 0;
	const char *end = find_variable_end(*path);
	if (!end) {
		suggest(expander->err, "write a variable as ${NAME}, or put ./ before the name of a file");
		return fail(expander->err, ERROR_INVALID_VALUE, "invalid value \"%s\"", *path);
	}
	const char *name = oci_copy(expander->arena, *path + 2, (size_t)(end - *path) - 2);
	const char *value = policy_variable(expander->environment, name);
	if (!value) {
		*path = NULL;
		return 0;
	}
	/* The tools that read such a variable start a relative path at the current folder. */
	const char *here = *value == '/' ? NULL : locator_here(&(struct locator){ expander->arena });
	if (here)
		value = path_from(expander->arena, here, value);
	const char *folder = tidy_folder(expander->arena, name, value, expander->err);
	if (!folder)
		return -1;
	*path = path_tidy(expander->arena, oci_format(expander->arena, "%s%s", folder, end + 1));
	return is_share(option) ? check_narrow(expander, name, *path) : 0;
}

/* The colon before DEST, or null. It is the last one that an absolute path or the home folder follows. */
static const char *find_separator(const char *text)
{
	const char *last = NULL;
	for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':'))
		if (colon[1] == '/' || strcmp(colon, ":~") == 0 || strncmp(colon, ":~/", 3) == 0)
			last = colon;
	return last;
}

static bool takes_paths(const struct sandbox_option *option)
{
	if (!option->value)
		return false;
	return is_share(option) || strcmp(option->value, "PATH") == 0 || strcmp(option->value, "DIR") == 0;
}

/* Sets *text to null if the value is to be skipped, which only happens to an option that tries. */
static int expand(const struct expander *expander, const struct sandbox_option *option, const char **text)
{
	const char *colon = is_share(option) ? find_separator(*text) : NULL;
	const char *destination = colon ? colon + 1 : NULL;
	if (colon)
		*text = oci_copy(expander->arena, *text, (size_t)(colon - *text));
	if (expand_home(expander, text) < 0)
		return -1;
	if (strstr(option->flag, "-try") && expand_variable(expander, option, text) < 0)
		return -1;
	if (!*text || !destination)
		return 0;
	if (expand_home(expander, &destination) < 0)
		return -1;
	*text = oci_format(expander->arena, "%s:%s", *text, destination);
	return 0;
}

static int expand_list(const struct expander *expander, const struct sandbox_option *option,
		       struct oci_strings *list)
{
	struct oci_strings expanded = { 0 };
	for_each(text, *list) {
		if (expand(expander, option, text) < 0)
			return -1;
		if (*text)
			list_add(expander->arena, &expanded, *text);
	}
	*list = expanded;
	return 0;
}

static int expand_setting(const struct expander *expander, const struct sandbox_option *option, void *member)
{
	if (option->setting.shape == OCI_SHAPE_LIST)
		return expand_list(expander, option, member);
	const char **text = member;
	return *text ? expand(expander, option, text) : 0;
}

int policy_expand_paths(struct oci_arena *arena, const char *const *environment,
			struct sandbox_origin *policy, struct error *err)
{
	const struct expander expander = { arena, environment, err };
	for (const struct sandbox_option *option = sandbox_options; option->flag; option++) {
		void *member = (char *)&policy->settings + option->setting.offset;
		if (takes_paths(option) && expand_setting(&expander, option, member) < 0)
			return sandbox_blame(&(struct sandbox_value){ policy, option->setting.key }, err);
	}
	return 0;
}
