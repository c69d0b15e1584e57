#include "sandbox/view/system.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sandbox/view/settings.h"
#include "sys/text/path.h"

static const char *const system_paths[] = { "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32" };

/* A default is left out if the host lacks it, or if one of the caller's shares holds its destination. */
static void add_default(struct view_builder *builder, const char *source, const char *destination)
{
	struct stat st;
	if (view_bind_holding(builder->view, destination) || lstat(source, &st) < 0)
		return;
	view_add_bind(builder->arena, builder->view,
		      (struct view_bind){ source, destination, .keeps_link = true });
}

static int is_from_image(const struct dirent *entry)
{
	static const struct name sandboxes_own[] = { { "proc" }, { "sys" }, { "dev" }, { "tmp" }, { 0 } };
	return path_is_name(entry->d_name) && !names_find(sandboxes_own, entry->d_name);
}

/* Each entry of the folder gets a bind of its own, so that no mount point is ever made in the folder. */
static int add_rootfs(struct view_builder *builder, const struct sandbox_value *value)
{
	struct location root = builder_locate_given(builder, value, value->text);
	struct dirent **entries = NULL;
	if (!builder_is_writable(builder, root.path) &&
	    builder_refuse_replaceable(builder, value, root.links) < 0)
		return -1;
	int count = location_exists(&root) ? scandir(root.path, &entries, is_from_image, alphasort) : -1;
	if (count < 0)
		return fail_errno_value(builder->err, ERROR_PATH_UNUSABLE, value, "cannot list \"%s\"",
					value->text);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		add_default(builder, path_from(builder->arena, root.path, name),
			    path_tidy(builder->arena, name));
		free(entries[i]);
	}
	free(entries);
	return 0;
}

int view_add_system(struct view_builder *builder)
{
	struct sandbox_values rootfs = builder->request->choices->rootfs;
	view_add_processors(builder);
	if (rootfs.count)
		return add_rootfs(builder, list_last(&rootfs));
	for (size_t i = 0; i < COUNT(system_paths); i++)
		add_default(builder, system_paths[i], system_paths[i]);
	view_add_settings(builder);
	return 0;
}
