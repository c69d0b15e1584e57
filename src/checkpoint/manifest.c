#include "checkpoint/manifest.h"

#include <fcntl.h>
#include <inttypes.h>

#include "checkpoint/streams.h"
#include "libocispec/schema.h"
#include "sys/fd.h"
#include "sys/json_file.h"
#include "sys/root.h"

#define MANIFEST "cleat.json"
#define VALUE(member) OCI_VALUE(struct manifest, member)
#define MOUNT(member) OCI_VALUE(struct saved_mount, member)

static const struct oci_field mount_fields[] = {
	{ "point", MOUNT(point), .required = true },
	{ "type", MOUNT(type), .required = true },
	{ "restrictions", MOUNT(restrictions) },
	{ "external", MOUNT(external) },
};
static const struct oci_schema mount_schema = OCI_SCHEMA(struct saved_mount, mount_fields);

static const struct oci_field version_fields[] = {
	{ "version", VALUE(version), .required = true },
};
static const struct oci_schema version_schema = OCI_SCHEMA(struct manifest, version_fields);

static const struct oci_field manifest_fields[] = {
	{ "version", VALUE(version), .required = true },
	{ "createdNamespaces", VALUE(created) },
	{ "joinedNamespaces", VALUE(joined) },
	{ "uidMappings", VALUE(uids), .required = true },
	{ "gidMappings", VALUE(gids), .required = true },
	{ "terminal", VALUE(terminal) },
	{ "apparmor", VALUE(apparmor) },
	{ "streams", VALUE(streams) },
	{ "mounts", OCI_OBJECT_LIST(struct manifest, mounts, mount_schema), .required = true },
};
static const struct oci_schema manifest_schema = OCI_SCHEMA(struct manifest, manifest_fields);

const char *manifest_mappings(struct oci_arena *arena, const struct oci_id_mappings *mappings)
{
	const char *text = "";
	for_each(range, *mappings)
		text = oci_format(arena, "%s%s%" PRIu32 ":%" PRIu32 ":%" PRIu32, text, *text ? "," : "",
				  range->container_id, range->host_id, range->size);
	return text;
}

int manifest_remove(int images, const char *path, struct error *err)
{
	if (unlinkat(images, MANIFEST, 0) < 0 && errno != ENOENT)
		return fail_errno(err, ERROR_SYSTEM, "cannot remove %s/" MANIFEST, path);
	return 0;
}

int manifest_save(struct oci_arena *arena, int images, const char *path, struct manifest *manifest,
		  struct error *err)
{
	manifest->version = MANIFEST_VERSION;
	struct oci_text text = oci_write(arena, &manifest_schema, manifest, OCI_INDENTED);
	scoped_fd fd = openat(images, MANIFEST, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || fd_write_all(fd, text.bytes, text.length) < 0 || fd_write_all(fd, "\n", 1) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot write %s/" MANIFEST, path);
	return 0;
}

static int check_streams(const struct oci_strings *streams, const char *name, struct error *err)
{
	if (streams->count && streams->count != STREAM_COUNT)
		return fail(err, ERROR_CHECKPOINT_INVALID, "%s: expected %d streams", name, STREAM_COUNT);
	for_each(stream, *streams)
		if (!streams_is_name(*stream))
			return fail(err, ERROR_CHECKPOINT_INVALID, "%s: \"%s\" is not the name of a stream",
				    name, *stream);
	return 0;
}

int manifest_load(struct oci_arena *arena, int images, const char *path, struct manifest *manifest,
		  struct error *err)
{
	const char *name = oci_format(arena, "%s/" MANIFEST, path);
	struct oci_text text;
	if (root_read(arena, images, MANIFEST, OCI_MAX_SIZE, &text) < 0) {
		if (errno != ENOENT)
			return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot read %s", name);
		suggest(err, "name the folder of a finished `cleat checkpoint`; a pre-dump is not enough");
		return fail(err, ERROR_CHECKPOINT_INVALID, "%s holds no checkpoint: it has no " MANIFEST,
			    path);
	}

	/* The version is read by itself first, because the rest of another version may not fit our schema. */
	*manifest = (struct manifest){ 0 };
	if (json_file_parse(arena, name, text, &version_schema, manifest, err) < 0)
		return -1;
	if (manifest->version != MANIFEST_VERSION) {
		suggest(err, "restore it with the release that made it");
		return fail(err, ERROR_CHECKPOINT_INVALID,
			    "%s has format version %" PRIu32 ", and this cleat reads version %d", name,
			    manifest->version, MANIFEST_VERSION);
	}
	if (json_file_parse(arena, name, text, &manifest_schema, manifest, err) < 0)
		return -1;
	return check_streams(&manifest->streams, name, err);
}
