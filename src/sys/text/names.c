#include "sys/text/names.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "sys/text/strings.h"

const struct name *names_find(const struct name *table, const char *text)
{
	for (; text && table->name; table++)
		if (strcmp(table->name, text) == 0)
			return table;
	return NULL;
}

const char *names_text(const struct name *table, uint64_t value)
{
	while (table->name && table->value != value)
		table++;
	return table->name;
}

struct oci_strings names_list(struct oci_arena *arena, const struct name *table)
{
	struct oci_strings list = strings_empty(arena);
	for (const struct name *row = table; row->name; row++)
		list_add(arena, &list, row->name);
	return list;
}

const struct name *names_convert(const struct name *table, const char *text, struct error *err,
				 const char *field, ...)
{
	const struct name *found = names_find(table, text);
	if (found)
		return found;

	char path[sizeof(err->path)];
	va_list args;
	va_start(args, field);
	vsnprintf(path, sizeof(path), field, args);
	va_end(args);
	if (text)
		error_set(err, ERROR_INVALID_VALUE, 0, path, "unknown value \"%s\"", text);
	else
		error_set(err, ERROR_MISSING_VALUE, 0, path, "a value is required");

	char choices[sizeof(err->remedy)] = "";
	size_t used = 0;
	for (const struct name *row = table; row->name && used < sizeof(choices); row++)
		used += (size_t)snprintf(choices + used, sizeof(choices) - used, "%s%s", used ? ", " : "",
					 row->name);
	suggest(err, "use one of %s", choices);
	return NULL;
}
