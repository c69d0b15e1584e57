#include "cgroup/settings/controllers.h"

#include <fcntl.h>
#include <string.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/strings.h"

enum { LIST_SIZE = 256 };

/* Returns the first setting that needs a controller which is not in list, or null. */
static const struct cgroup_setting *first_unserved(const struct cgroup_settings *settings, const char *list)
{
	for_each(setting, *settings)
		if (setting->unified && setting->need != CGROUP_NEED_NEVER &&
		    strncmp(setting->file, "cgroup.", strlen("cgroup.")) != 0 &&
		    !cgroup_text_has(list, setting->file, strcspn(setting->file, ".")))
			return setting;
	return NULL;
}

static bool is_needed(const struct cgroup_settings *settings, const char *controller)
{
	for_each(setting, *settings)
		if (setting->unified &&
		    cgroup_text_has(controller, setting->file, strcspn(setting->file, ".")))
			return true;
	return false;
}

/*
 * Whether a cgroup other than the root has processes of its own. The kernel would let such a cgroup enable
 * cpu or pids for its children, but then let no process into them.
 */
static bool holds_processes(const char *folder)
{
	char first = 0;
	scoped_fd type = cgroup_file_open(folder, "cgroup.type", O_PATH); /* only the root has none */
	scoped_fd procs = type < 0 ? -1 : cgroup_file_open(folder, "cgroup.procs", O_RDONLY);
	return procs >= 0 && read(procs, &first, 1) > 0;
}

/* Enables controllers for folder's children. Returns 0, or the errno that kept one from being enabled. */
static int hand_down(struct oci_arena *arena, const char *folder, const struct oci_strings *controllers,
		     const struct cgroup_settings *settings, bool all)
{
	char enabled[LIST_SIZE];
	if (cgroup_file_get(folder, "cgroup.subtree_control", enabled, sizeof(enabled)) < 0)
		return errno;

	int cause = 0;
	scoped_fd control = -1;
	for_each(name, *controllers) {
		bool needed = is_needed(settings, *name);
		if ((!all && !needed) || cgroup_text_has(enabled, *name, strlen(*name)))
			continue;
		if (control < 0) {
			control = cgroup_file_open(folder, "cgroup.subtree_control", O_WRONLY);
			if (control < 0)
				return errno;
			if (holds_processes(folder))
				return EBUSY;
		}
		if (file_set_fd(control, oci_format(arena, "+%s", *name)) < 0 && needed)
			cause = errno;
	}
	return cause;
}

static int refuse(const struct cgroup_setting *setting, const char *folder, int cause, struct error *err)
{
	int length = (int)strcspn(setting->file, ".");
	bool is_refused = cause == EACCES || cause == EPERM;
	if (cause == EBUSY)
		suggest(err,
			"move that cgroup's processes to a child of it, or choose another linux.cgroupsPath");
	else if (is_refused)
		suggest(err, "have it delegated to you; under systemd, add it to Delegate= of user@.service");
	else
		suggest(err, "remove the limit, or make the controller appear in cgroup.controllers there");
	error_set(err, is_refused ? ERROR_NOT_DELEGATED : ERROR_NO_CGROUP, cause, setting->field,
		  "the %.*s controller is not available below %s", length, setting->file, folder);
	return -1;
}

int cgroup_enable_controllers(struct oci_arena *arena, const struct cgroup_dir *dir,
			      const struct cgroup_settings *settings, bool all, struct error *err)
{
	if (!all && !first_unserved(settings, ""))
		return 0;
	char offered[LIST_SIZE];
	char present[LIST_SIZE];
	if (cgroup_file_get(dir->mount, "cgroup.controllers", offered, sizeof(offered)) < 0 ||
	    cgroup_file_get(dir->path, "cgroup.controllers", present, sizeof(present)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the controllers of %s", dir->path);
	const struct cgroup_setting *unserved = first_unserved(settings, offered);
	if (unserved)
		return refuse(unserved, dir->mount, 0, err);
	if (all ? strcmp(offered, present) == 0 : !first_unserved(settings, present))
		return 0;

	struct oci_strings controllers = strings_split(arena, offered, " ");
	for (const char *slash = dir->path + strlen(dir->mount); slash; slash = strchr(slash + 1, '/')) {
		const char *folder = oci_copy(arena, dir->path, (size_t)(slash - dir->path));
		int cause = hand_down(arena, folder, &controllers, settings, all);
		if (!cause || cgroup_file_get(folder, "cgroup.subtree_control", present, sizeof(present)) < 0)
			continue;
		unserved = first_unserved(settings, present);
		if (unserved)
			return refuse(unserved, folder, cause, err);
	}
	return 0;
}
