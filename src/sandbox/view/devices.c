#include "sandbox/view/devices.h"

#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "libocispec/list.h"
#include "libocispec/unicode.h"
#include "sys/text/path.h"

/* One value of the option: a node, or a folder of them. */
struct search {
	const struct view_builder *builder;
	const struct sandbox_value *given;
	const char *real;    /* where it leads on the host */
	const char *spelled; /* the name that the caller knows it by, which may go through links */
	size_t found;
	bool has_skipped_disk;
	int refusal; /* the errno for the last node that the caller may not open, or 0 */
};

static bool is_below_any(const struct view_builder *builder, struct sandbox_values values, const char *path)
{
	for_each(value, values)
		if (path_below(path, builder_locate_given(builder, value, value->text).path))
			return true;
	return false;
}

/* The kernel opens no device on a nodev mount, whoever asks. */
static bool may_open(const char *path)
{
	struct statvfs mount;
	if (statvfs(path, &mount) < 0)
		return false;
	errno = EACCES;
	return !(mount.f_flag & ST_NODEV) && (access(path, R_OK) == 0 || access(path, W_OK) == 0);
}

static void add_device(const struct search *search, const char *path, const struct stat *st)
{
	struct view *view = search->builder->view;
	for_each(device, view->devices)
		if (strcmp(device->path, path) == 0)
			return;
	list_add(search->builder->arena, &view->devices,
		 { path, S_ISBLK(st->st_mode), st->st_rdev, search->given });
}

static int take_node(struct search *search, const char *path, const struct stat *st)
{
	const struct view_builder *builder = search->builder;
	const char *alias =
		oci_format(builder->arena, "%s%s", search->spelled, path_below(path, search->real));
	if (!oci_unicode_valid(path, strlen(path)) || !oci_unicode_valid(alias, strlen(alias)))
		return fail_value(builder->err, ERROR_INVALID_VALUE, search->given,
				  "the path \"%s\" is not valid UTF-8", path);
	/* No device works in a share, and in a writable one an earlier command may have renamed the nodes. */
	if (view_bind_holding(builder->view, path) || builder_is_writable(builder, path)) {
		suggest(builder->err, "do not share it with --ro or --rw as well");
		return fail_value(builder->err, ERROR_CONFLICT, search->given, "\"%s\" is shared as a file",
				  path);
	}
	if (!may_open(path)) {
		search->refusal = errno;
		return 0;
	}
	search->found++;
	const struct sandbox_choices *choices = builder->request->choices;
	if (is_below_any(builder, choices->deny, path) || is_below_any(builder, choices->deny_try, path))
		return 0;
	add_device(search, oci_copy(builder->arena, path, strlen(path)), st);
	/* A link that a bind shows already leads to the node. */
	if (!view_bind_holding(builder->view, alias))
		add_device(search, alias, st);
	return 0;
}

/* Links are not followed, and other filesystems, such as that of the host's terminals, are not entered. */
static int take_nodes(struct search *search)
{
	char *top[] = { oci_copy(search->builder->arena, search->real, strlen(search->real)), NULL };
	FTS *walk = fts_open(top, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	if (!walk)
		return fail_errno_value(search->builder->err, ERROR_SYSTEM, search->given,
					"cannot read \"%s\"", search->real);
	int result = 0;
	for (const FTSENT *entry = NULL; result == 0 && (entry = fts_read(walk));) {
		const struct stat *st = entry->fts_statp;
		if (entry->fts_info != FTS_DEFAULT)
			continue;
		/* A disk holds every file that the sandbox hides, so it is given only by its own name. */
		if (S_ISBLK(st->st_mode) && entry->fts_level != FTS_ROOTLEVEL)
			search->has_skipped_disk = true;
		else if (S_ISCHR(st->st_mode) || S_ISBLK(st->st_mode))
			result = take_node(search, entry->fts_path, st);
	}
	fts_close(walk);
	return result;
}

static int refuse_empty(const struct search *search)
{
	struct error *err = search->builder->err;
	const struct sandbox_value *given = search->given;
	if (!search->refusal && search->has_skipped_disk) {
		suggest(err, "name each one that the command is to have");
		return fail_value(err, ERROR_PATH_UNUSABLE, given, "\"%s\" holds only block devices",
				  given->text);
	}
	if (!search->refusal) {
		suggest(err, "name a device node or a folder of them; share other files with --ro or --rw");
		return fail_value(err, ERROR_PATH_UNUSABLE, given, "there is no device at \"%s\"",
				  given->text);
	}
	suggest(err, "join the group that owns it, and check that its filesystem is not mounted nodev");
	errno = search->refusal;
	return fail_errno_value(err, ERROR_PATH_UNUSABLE, given, "you may not open \"%s\"", given->text);
}

static int add_given(const struct view_builder *builder, const struct sandbox_value *given)
{
	struct location location = builder_locate_given(builder, given, given->text);
	struct search search = { builder, given, location.path,
				 builder_spell_given(builder, given, given->text) };
	if (!search.spelled || !location_exists(&location)) {
		suggest(builder->err, "check the name, and that the device's driver is loaded");
		return fail_errno_value(builder->err, ERROR_PATH_UNUSABLE, given, "cannot find \"%s\"",
					given->text);
	}
	if (builder_find_replaceable(builder, location.links))
		return builder_refuse_replaceable(builder, given, location.links);
	if (take_nodes(&search) < 0)
		return -1;
	return search.found ? 0 : refuse_empty(&search);
}

int view_add_devices(const struct view_builder *builder)
{
	for_each(given, builder->request->choices->device)
		if (add_given(builder, given) < 0)
			return -1;
	return 0;
}
