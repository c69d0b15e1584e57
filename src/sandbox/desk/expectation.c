#include "sandbox/desk/expectation.h"

#include <string.h>

#include "libocispec/unicode.h"
#include "sandbox/network/host_name.h"
#include "sys/text/names.h"

static bool is_host(const char *target)
{
	return destination_parse(target, strlen(target), &(struct destination){ 0 });
}

static bool is_path(const char *target)
{
	return *target == '/';
}

static bool is_program(const char *target)
{
	return *target;
}

static bool is_variable(const char *target)
{
	return *target && !strchr(target, '=');
}

static bool is_port(const char *target)
{
	return port_parse(target, strlen(target), &(uint16_t){ 0 });
}

static const struct kind {
	const char *name;
	bool (*takes)(const char *target);
	const char *form;
} kinds[] = {
	{ "host", is_host, "host:NAME or host:NAME:PORT" },
	{ "path", is_path, "path:/ABSOLUTE/PATH" },
	{ "program", is_program, "program:NAME" },
	{ "env", is_variable, "env:NAME, with no value" },
	{ "port", is_port, "port:NUMBER, from 1 to 65535" },
};

static const struct kind *find_kind(const char *text)
{
	size_t length = strcspn(text, ":");
	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
		if (text[length] && strlen(kind->name) == length && strncmp(kind->name, text, length) == 0)
			return kind;
	return NULL;
}

int expectation_parse(const char *text, struct expectation *expectation, struct error *err)
{
	const struct kind *kind = find_kind(text);
	const char *target = kind ? strchr(text, ':') + 1 : "";
	*expectation = (struct expectation){ kind ? kind->name : NULL, target };
	if (kind && kind->takes(target) && oci_unicode_valid(target, strlen(target)))
		return 0;
	suggest(err, "write %s",
		kind ? kind->form : "KIND:TARGET, where KIND is host, path, program, env or port");
	return fail(err, ERROR_INVALID_VALUE, "invalid value \"%s\"", text);
}
