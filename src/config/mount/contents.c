#include "config/mount/contents.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "protocol/desk.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/self/cargo.h"
#include "sys/text/path.h"
#include "sys/unix_socket.h"

/* What follows prefix in key, or null if key starts otherwise. */
static const char *after(const char *key, const char *prefix)
{
	return strncmp(key, prefix, strlen(prefix)) == 0 ? key + strlen(prefix) : NULL;
}

bool contents_has_key(const char *key)
{
	return after(key, ANNOTATION_FILE) || after(key, ANNOTATION_FOLDER) ||
	       strcmp(key, ANNOTATION_DOCTOR) == 0;
}

static struct mount_plan *find_tmpfs_above(struct mount_plans mounts, const char *path)
{
	struct mount_plan *last = NULL;
	for_each(mount, mounts) {
		const char *rest = path_below(path, mount->destination);
		if (rest && path_is_name(basename(rest)) && mount->kind == MOUNT_NEW &&
		    strcmp(mount->type, "tmpfs") == 0)
			last = mount;
	}
	return last;
}

static bool parse_mode(const char *text, mode_t *mode)
{
	size_t digits = strspn(text, "01234567");
	*mode = (mode_t)strtoul(text, NULL, 8);
	return !text[digits] && (digits == 3 || digits == 4);
}

static int plan_entry(struct oci_arena *arena, const struct oci_pair *annotation, struct mount_plans mounts,
		      struct error *err)
{
	const char *field = oci_format(arena, "annotations[\"%s\"]", annotation->key);
	bool is_doctor = strcmp(annotation->key, ANNOTATION_DOCTOR) == 0;
	if (is_doctor && *annotation->value != '/')
		return fail_at(err, ERROR_INVALID_VALUE, field, "the value must be an absolute path");
	const char *written = is_doctor ? path_from(arena, annotation->value, DESK_DOCTOR_NAME)
					: strchr(annotation->key, ':') + 1;
	if (*written != '/')
		return fail_at(err, ERROR_INVALID_VALUE, field, "the key must end with an absolute path");

	const char *path = path_collapse(arena, written);
	struct mount_plan *tmpfs = find_tmpfs_above(mounts, path);
	if (!tmpfs) {
		suggest(err, "add a tmpfs to mounts, on a folder above it");
		return fail_at(err, ERROR_CONFLICT, field, "%s is not in a new tmpfs", path);
	}

	struct mount_entry entry = { .path = path, .mode = 0644 };
	if (is_doctor) {
		entry = (struct mount_entry){ path, "", 0555, .is_doctor = true };
	} else if (after(annotation->key, ANNOTATION_FILE)) {
		entry.text = annotation->value;
	} else if (!parse_mode(annotation->value, &entry.mode)) {
		suggest(err, "give an octal mode, such as 755 or 1777");
		return fail_at(err, ERROR_INVALID_VALUE, field, "invalid value \"%s\"", annotation->value);
	}
	list_add(arena, &tmpfs->contents, entry);
	return 0;
}

int contents_plan(struct oci_arena *arena, const struct oci_map *annotations, struct mount_plans mounts,
		  struct error *err)
{
	for_each(annotation, *annotations)
		if (contents_has_key(annotation->key) && plan_entry(arena, annotation, mounts, err) < 0)
			return -1;
	return 0;
}

/* Whoever calls listen is the peer that clients see. That is us, so that they get no handle on the keeper. */
static int open_desk(int desk, int folder)
{
	return socket_give_name(desk, folder, DESK_SOCKET_NAME) < 0 ? -1 : listen(desk, DESK_MOST_WAITING);
}

static int create_file(int tree, const char *path, const struct mount_entry *entry, const int *desk)
{
	const char *name = NULL;
	scoped_fd folder = root_make_parent(tree, path, &name);
	if (folder < 0)
		return -1;
	struct oci_text text =
		entry->is_doctor ? cargo_bytes() : (struct oci_text){ entry->text, strlen(entry->text) };
	scoped_fd file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry->mode);
	if (file < 0 || fd_write_all(file, text.bytes, text.length) < 0)
		return -1;
	return entry->is_doctor && desk ? open_desk(*desk, folder) : 0;
}

/* The folder may be there already, as an earlier entry may lie in it. */
static int create_folder(int tree, const char *path, mode_t mode)
{
	scoped_fd folder = root_make(tree, path, S_IFDIR);
	return folder < 0 ? -1 : fchmodat(folder, ".", mode, 0);
}

static bool meets_link(int tree, const char *path)
{
	scoped_fd found = root_open_literal(tree, path, O_PATH);
	return found < 0 && errno == ELOOP;
}

int contents_create(int tree, const struct mount_plan *mount, const int *desk, struct error *err)
{
	for_each(entry, mount->contents) {
		const char *path = path_below(entry->path, mount->destination);
		/* tmpcopyup brings the image's links, which must not choose the place. */
		if (mount->copy_up && meets_link(tree, path))
			return fail(err, ERROR_UNSAFE, "cannot make %s through a link of the image",
				    entry->path);
		if ((entry->text ? create_file(tree, path, entry, desk)
				 : create_folder(tree, path, entry->mode)) < 0)
			return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot make %s", entry->path);
	}
	return 0;
}
