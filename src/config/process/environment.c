#include "config/process/environment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "libocispec/list.h"
#include "sys/root.h"
#include "sys/text/number.h"
#include "sys/text/strings.h"

enum { MAX_PASSWD_SIZE = 4 * 1024 * 1024, UID_FIELD = 2, HOME_FIELD = 5 };

static int compare_names(const char *a, const char *b)
{
	for (; *a == *b && *a != '='; a++)
		b++;
	return (unsigned char)*a - (unsigned char)*b;
}

/* Compares pointers into one list of entries: by name, and for the same name by place in the list. */
static int compare_places(const void *left, const void *right)
{
	const char *const *a = *(const char *const *const *)left;
	const char *const *b = *(const char *const *const *)right;
	int order = compare_names(*a, *b);
	return order ? order : (a > b) - (a < b);
}

struct oci_strings environment_plan(struct oci_arena *arena, const struct oci_strings *entries)
{
	struct oci_strings valid = { 0 };
	for_each(entry, *entries)
		if (strchr(*entry, '='))
			list_add(arena, &valid, *entry);
	size_t count = valid.count;
	const char ***places = oci_new(arena, const char **, count);
	for (size_t i = 0; i < count; i++)
		places[i] = &valid.items[i];

	/* Of two entries with one name, getenv takes the first and shells the last, so only one may stay. */
	qsort(places, count, sizeof(*places), compare_places);
	for (size_t i = 1; i < count; i++)
		if (compare_names(*places[i - 1], *places[i]) == 0)
			*places[i - 1] = NULL;

	struct oci_strings plan = strings_empty(arena);
	for_each(entry, valid)
		if (*entry)
			list_add(arena, &plan, *entry);
	return plan;
}

const char *environment_get(const struct oci_strings *environment, const char *name)
{
	size_t length = strlen(name);
	for_each(entry, *environment)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}

/* Null if the line has fewer fields. */
static const char *passwd_field(const char *line, int field)
{
	for (; field > 0; field--) {
		line += strcspn(line, ":\n");
		if (*line++ != ':')
			return NULL;
	}
	return line;
}

const char *passwd_find_home(struct oci_arena *arena, const char *text, uid_t uid)
{
	for (const char *line = text; *line; line += strcspn(line, "\n")) {
		line += strspn(line, " \t\n");
		const char *id = passwd_field(line, UID_FIELD);
		const char *home = passwd_field(line, HOME_FIELD);
		uint64_t number = 0;
		if (*line == '#' || !id || !home || !number_scan(&id, UINT32_MAX, &number) || *id != ':' ||
		    number != uid)
			continue;
		size_t length = strcspn(home, ":\r\n");
		return length && length < PATH_MAX ? oci_copy(arena, home, length) : NULL;
	}
	return NULL;
}

struct oci_strings environment_with_home(struct oci_arena *arena, const struct oci_strings *planned, int root,
					 uid_t uid)
{
	struct oci_strings environment = { 0 };
	for_each(entry, *planned)
		if (strcmp(*entry, "HOME=") != 0)
			list_add(arena, &environment, *entry);
	if (environment_get(&environment, "HOME"))
		return environment;

	/* HOME goes last, as in runc, also when it replaces an empty one. */
	struct oci_text passwd = { "", 0 };
	root_read(arena, root, "/etc/passwd", MAX_PASSWD_SIZE, &passwd); /* an image need not have one */
	const char *home = passwd_find_home(arena, passwd.bytes, uid);
	list_add(arena, &environment, oci_format(arena, "HOME=%s", home ? home : "/"));
	return environment;
}
