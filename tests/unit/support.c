#include "tests/unit/support.h"

#include <string.h>

struct oci_text support_json(struct oci_arena *arena, const char *json)
{
	size_t length = strlen(json);
	char *bytes = oci_copy(arena, json, length);
	for (char *quote = strchr(bytes, '\''); quote; quote = strchr(quote, '\''))
		*quote = '"';
	return (struct oci_text){ bytes, length };
}

void support_parse(struct oci_arena *arena, const struct oci_schema *schema, const char *json, void *document)
{
	struct oci_error error;
	if (oci_read(arena, schema, support_json(arena, json), document, NULL, &error) < 0)
		fail_msg("%u:%u %s: %s, in %s", error.line, error.column, error.path, error.message, json);
}

struct oci_config *support_config(struct oci_arena *arena, const char *json)
{
	struct oci_config *config = oci_new(arena, struct oci_config, 1);
	support_parse(arena, &oci_config_schema, json, config);
	return config;
}

void support_contains(const char *text, const char *part, const char *file, int line)
{
	if (text && strstr(text, part))
		return;
	print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
	_fail(file, line);
}
