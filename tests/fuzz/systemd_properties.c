/* The GVariant text of an annotation, and the names in a systemd cgroupsPath. */
#include "cgroup/systemd/scope.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	struct systemd_property property = { 0 };
	if (systemd_variant_parse(arena, input.bytes, &property))
		assert(property.type);

	struct systemd_scope scope = { 0 };
	if (systemd_scope_name(arena, input.bytes, &scope, &(struct error){ 0 }) == 0)
		assert(!strchr(scope.unit, '/'));
	const char *path = systemd_slice_path(arena, input.bytes);
	assert(!path || !strstr(path, "/../"));
}
