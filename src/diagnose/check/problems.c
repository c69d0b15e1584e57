#include "diagnose/check/problems.h"

#include <string.h>

const char *problems_path_within(const char *path, const char *field)
{
	size_t length = strlen(field);
	if (!length || strncmp(path, field, length) != 0)
		return NULL;
	const char *rest = path + length;
	return !*rest || *rest == '.' || *rest == '[' ? rest : NULL;
}

bool problems_touch(const struct problems *problems, const char *field)
{
	for_each(known, problems->list)
		if (problems_path_within(known->path, field) || problems_path_within(field, known->path))
			return true;
	return false;
}

/* The reader leaves out a value that it refuses, and the whole of a list with an item that it refuses. */
static bool explains_absence(const struct error *known, const char *field)
{
	const char *rest = problems_path_within(known->path, field);
	return (rest && *rest == '[') || problems_path_within(field, known->path);
}

void problems_add(struct problems *problems, const struct error *err)
{
	if (problems->list.count == PROBLEMS_LIMIT)
		return;
	for_each(known, problems->list)
		if (err->code == ERROR_MISSING_VALUE && explains_absence(known, err->path))
			return;
	list_add(problems->arena, &problems->list, *err);
}

void problems_add_once(struct problems *problems, const struct error *err)
{
	for_each(known, problems->list)
		if (known->code == err->code && known->number == err->number &&
		    strcmp(known->path, err->path) == 0)
			return;
	problems_add(problems, err);
}

void problems_add_warning(struct problems *problems, const struct log_entry *entry)
{
	if (entry->level != LOG_LEVEL_WARNING || problems->list.count == PROBLEMS_LIMIT)
		return;
	/* Different warnings may share a field, so only the whole line shows a repeat. */
	const char *field = entry->field ? entry->field : "";
	for_each(known, problems->warnings)
		if (strcmp(known->field, field) == 0 && strcmp(known->text, entry->text) == 0)
			return;
	struct oci_arena *arena = problems->arena;
	list_add(arena, &problems->warnings,
		 { entry->level, oci_format(arena, "%s", field), oci_format(arena, "%s", entry->text) });

	struct error err = { 0 };
	error_set(&err, ERROR_WARNING, 0, entry->field, "%s", entry->text);
	problems_add(problems, &err);
}

static void take_entry(void *problems, const struct log_entry *entry)
{
	problems_add_warning(problems, entry);
}

struct log problems_log(struct problems *problems)
{
	return (struct log){ .write = take_entry, .context = problems };
}
