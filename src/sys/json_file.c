#include "sys/json_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "sys/file.h"

const char *json_file_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

int json_file_load(struct oci_arena *arena, const char *path, struct oci_text *text, struct error *err)
{
	int result = strcmp(path, "-") == 0 ? file_read_fd(arena, STDIN_FILENO, OCI_MAX_SIZE, text)
					    : file_read(arena, AT_FDCWD, path, OCI_MAX_SIZE, text);
	if (result == 0)
		return 0;
	if (errno == EFBIG)
		return fail(err, ERROR_INVALID_JSON, "%s is larger than the limit of %d MiB",
			    json_file_name(path), OCI_MAX_SIZE >> 20);
	return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot read %s", json_file_name(path));
}

int json_file_fail(struct error *err, const char *name, const struct oci_error *cause)
{
	if (cause->line)
		error_set(err, ERROR_INVALID_JSON, 0, NULL, "%s:%u:%u: %s", name, cause->line, cause->column,
			  cause->message);
	else if (*cause->path)
		error_set(err, cause->missing ? ERROR_MISSING_VALUE : ERROR_INVALID_VALUE, 0, cause->path,
			  "%s (in %s)", cause->message, name);
	else
		error_set(err, ERROR_INVALID_JSON, 0, NULL, "%s: %s", name, cause->message);
	return -1;
}

int json_file_parse(struct oci_arena *arena, const char *name, struct oci_text text,
		    const struct oci_schema *schema, void *document, struct error *err)
{
	struct oci_error cause = { 0 };
	if (oci_read(arena, schema, text, document, NULL, &cause) < 0)
		return json_file_fail(err, name, &cause);
	return 0;
}

int json_file_read(struct oci_arena *arena, const char *path, const struct oci_schema *schema, void *document,
		   struct error *err)
{
	struct oci_text text;
	if (json_file_load(arena, path, &text, err) < 0)
		return -1;
	return json_file_parse(arena, json_file_name(path), text, schema, document, err);
}
