#include "sandbox/view/pins.h"

#include <string.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sys/text/path.h"

/* The folders on the way to the state folder count even if they are missing, as the keeper will make them. */
static bool will_be_folder(const struct view_builder *builder, const char *host_path)
{
	struct stat st;
	for_each(state_folder, builder->state_paths)
		if (path_below(*state_folder, host_path))
			return true;
	return lstat(host_path, &st) == 0 && S_ISDIR(st.st_mode);
}

/*
 * Renaming a folder would take the mounts below it along, and free the name on the host for a forgery. A
 * mount point cannot be renamed, so each writable folder on the way becomes one.
 */
static void pin_way_to(struct view_builder *builder, const char *path)
{
	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		const char *folder = oci_copy(builder->arena, path, (size_t)(slash - path));
		const struct view_bind *bind = view_bind_holding(builder->view, folder);
		if (!bind || !bind->writable || strcmp(bind->destination, folder) == 0)
			continue;
		struct view_bind pin = *bind;
		pin.source = view_to_host(builder->arena, bind, folder);
		pin.destination = folder;
		if (!will_be_folder(builder, pin.source))
			return;
		view_add_bind(builder->arena, builder->view, pin);
	}
}

void view_add_pins(struct view_builder *builder)
{
	/* The destinations are listed first, because each pin moves the binds. */
	struct oci_strings mount_points = { 0 };
	for_each(bind, builder->view->binds)
		list_add(builder->arena, &mount_points, bind->destination);
	for_each(path, mount_points)
		pin_way_to(builder, *path);
	for_each(path, builder->view->masks)
		pin_way_to(builder, *path);
}
