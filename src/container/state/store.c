#include "container/state/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "container/state/gate.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/file.h" /* NOLINT(readability-duplicate-include): ours, not the system's */
#include "sys/interrupt.h"
#include "sys/json_file.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

#define RECORD "state.json"
#define RECORD_NEXT "state.next"
#define ROOT_MOUNT_POINT "root"
#define ID_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-."

void container_close(struct container *container)
{
	if (container->rt->rescue->container == container)
		*container->rt->rescue = (struct rescue){ 0 };
	fd_drop(&container->pidfd);
	fd_drop(&container->dir);
	fd_drop(&container->root);
}

static bool is_id(const char *id)
{
	return path_is_name(id) && !id[strspn(id, ID_CHARACTERS)] && strlen(id) <= NAME_MAX;
}

int store_check_id(const char *id, struct error *err)
{
	if (is_id(id))
		return 0;
	suggest(err, "use up to %d letters, digits and _ + - .", NAME_MAX);
	return fail(err, ERROR_INVALID_VALUE, "invalid container ID \"%s\"", id);
}

/* Engines look for the words "does not exist". */
int store_fail_missing(const struct container *container, struct error *err)
{
	error_set(err, ERROR_CONTAINER_NOT_FOUND, 0, NULL, "container does not exist: %s", container->id);
	err->number = ENOENT;
	return -1;
}

static int fail_store(const struct container *container, const char *action, struct error *err)
{
	bool full = errno == ENOSPC || errno == EDQUOT;
	bool refused = errno == EACCES || errno == EROFS;
	if (full)
		suggest(err, "make room on the filesystem of the state folder");
	else if (refused)
		suggest(err, "choose another state folder with --root");
	return fail_errno(err, full || refused ? ERROR_STATE_FOLDER : ERROR_SYSTEM, "cannot %s %s/%s", action,
			  container->rt->root, container->id);
}

static int open_root(const struct runtime *rt)
{
	return open(rt->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int open_dir(const struct container *container)
{
	return openat(container->root, container->id, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int store_lock(const struct container *container, int kind, struct error *err)
{
	int locked = interrupt_flock(container->dir, kind);
	if (locked < 0 && errno == EINTR)
		return fail(err, ERROR_INTERRUPTED, "interrupted while another command holds container %s",
			    container->id);
	struct stat held;
	if (locked < 0 || fstat(container->dir, &held) < 0)
		return fail_store(container, "lock", err);

	/* Whoever held the lock may have removed the folder, and the id may be another container's by now. */
	struct stat named;
	if (fstatat(container->root, container->id, &named, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? store_fail_missing(container, err)
				       : fail_store(container, "examine", err);
	return held.st_ino == named.st_ino ? 0 : store_fail_missing(container, err);
}

int store_unlock(const struct container *container, struct error *err)
{
	return flock(container->dir, LOCK_UN) < 0 ? fail_store(container, "unlock", err) : 0;
}

int store_resume(struct container *container, struct error *err)
{
	if (store_lock(container, LOCK_EX, err) < 0)
		return -1;
	if (faccessat(container->dir, RECORD, F_OK, 0) < 0 && errno == ENOENT)
		container->contents = RECORD_NONE;
	return 0;
}

bool store_is_locked(const struct container *container)
{
	scoped_fd dir = openat(container->dir, ".", O_RDONLY | O_CLOEXEC);
	return dir < 0 || flock(dir, LOCK_SH | LOCK_NB) < 0;
}

static int fail_exists(const struct container *container, struct error *err)
{
	return fail(err, ERROR_CONTAINER_EXISTS, "a container with the ID %s already exists", container->id);
}

/* Makes the container's folder, and the state root if that is missing. */
static int make_dir(struct container *container, struct error *err)
{
	container->root = open_root(container->rt);
	if (container->root < 0 && errno == ENOENT && file_make_dirs(container->rt->root, 0700) == 0)
		container->root = open_root(container->rt);
	if (container->root >= 0 && mkdirat(container->root, container->id, 0700) == 0)
		return 0;
	if (errno != EEXIST)
		return fail_store(container, "make", err);
	suggest(err, "delete that one, or choose another ID");
	return fail_exists(container, err);
}

/* Reports why the state root or the container's folder could not be opened. */
static int fail_open(const struct container *container, struct error *err)
{
	return errno == ENOENT ? store_fail_missing(container, err) : fail_store(container, "open", err);
}

int store_claim(struct container *container, struct error *err)
{
	if (make_dir(container, err) < 0)
		return -1;
	container->dir = open_dir(container);
	int result = container->dir < 0 ? fail_open(container, err) : store_lock(container, LOCK_EX, err);
	if (result < 0) {
		/* After ENOENT our folder has been deleted, and one of that name is another create's. */
		if (err->number != ENOENT)
			unlinkat(container->root, container->id, AT_REMOVEDIR);
		return -1;
	}
	/* Between our mkdir and our open, a forced delete and another create may both have run. */
	if (faccessat(container->dir, RECORD, F_OK, 0) == 0)
		return fail_exists(container, err);
	container->rt->rescue->container = container;
	return 0;
}

static int is_stranger(const struct dirent *entry)
{
	static const char *const ours[] = { ".",         "..",          RECORD,
					    RECORD_NEXT, STORED_CONFIG, ROOT_MOUNT_POINT,
					    GATE,        GATE_NEXT,     NOTIFY_FOLDER,
					    KEEPER_LOCK, KEEPER_SOCKET };
	for (size_t i = 0; i < COUNT(ours); i++)
		if (strcmp(entry->d_name, ours[i]) == 0)
			return false;
	return true;
}

/*
 * For a folder with no usable record: fails unless cleat could have made all that is in it. With a wrong
 * --root the folder may be anybody's, and delete would empty it.
 */
static int check_ours(const struct container *container, bool foreign_record, struct error *err)
{
	struct dirent **strangers = NULL;
	int count = scandirat(container->dir, ".", &strangers, is_stranger, NULL);
	if (count < 0)
		return errno == ENOENT ? 0 : fail_store(container, "list", err);
	for (int i = 0; i < count; i++)
		free(strangers[i]);
	free(strangers);

	if (!count && !foreign_record)
		return 0;
	suggest(err, "check --root; if another runtime created the container, use that one for it");
	return fail(err, ERROR_RECORD_UNREADABLE, "%s/%s holds files that cleat did not make",
		    container->rt->root, container->id);
}

static int store_read(struct container *container, struct error *err)
{
	struct oci_arena *arena = container->rt->arena;
	struct oci_text text = { "", 0 };
	container->contents = RECORD_NONE;
	container->record = (struct record){ 0 };
	if (file_read(arena, container->dir, RECORD, OCI_MAX_SIZE, &text) < 0) {
		if (errno == ENOENT)
			return check_ours(container, false, err);
		if (errno != EFBIG && errno != EISDIR)
			return fail_store(container, "read the record in", err);
	}

	struct record record = { 0 };
	struct oci_error cause = { 0 };
	bool whole = oci_read(arena, &record_schema, text, &record, NULL, &cause) == 0;
	bool foreign = false; /* JSON with no version, such as runc's record, which has the same name */
	if (!whole) {
		record = (struct record){ 0 };
		foreign = oci_read(arena, &record_version_schema, text, &record, NULL,
				   &(struct oci_error){ 0 }) == 0 &&
			  !record.version;
	}
	if (record.version > RECORD_VERSION) {
		suggest(err, "use that release for it");
		return fail(err, ERROR_RECORD_UNREADABLE,
			    "container %s was created by a later release of cleat (record version %u)",
			    container->id, record.version);
	}
	if (!whole || record.version == 0 || record.pid < 0) {
		if (check_ours(container, foreign, err) < 0)
			return -1;
		container->contents = RECORD_DAMAGED;
		suggest(err, "remove it with `cleat delete --force %s`", container->id);
		return fail(err, ERROR_RECORD_UNREADABLE, "the record of container %s is damaged (%s%s%s)",
			    container->id, cause.path, *cause.path ? ": " : "",
			    whole ? "impossible values" : cause.message);
	}
	container->record = record;
	container->contents = RECORD_READ;
	return 0;
}

/* A record names processes to kill and hooks to run, so only the caller's own may be acted on. */
static int check_owner(const struct container *container, struct error *err)
{
	struct stat st;
	if (fstat(container->dir, &st) < 0)
		return fail_store(container, "examine", err);
	if (st.st_uid == container->rt->host.uid)
		return 0;
	suggest(err, "run this command as that user");
	return fail(err, ERROR_NOT_OWNER, "container %s belongs to user %u", container->id, st.st_uid);
}

static int open_existing(struct container *container, enum store_access access, struct error *err)
{
	if (store_check_id(container->id, err) < 0)
		return -1;
	container->root = open_root(container->rt);
	if (container->root < 0)
		return fail_open(container, err);
	container->dir = open_dir(container);
	if (container->dir < 0)
		return fail_open(container, err);
	return access == STORE_LOOK ? 0 : check_owner(container, err);
}

int store_open(struct container *container, enum store_access access, struct error *err)
{
	if (container->dir < 0 && open_existing(container, access, err) < 0)
		return -1;
	if (access >= STORE_LOCK_SHARED &&
	    store_lock(container, access == STORE_LOCK ? LOCK_EX : LOCK_SH, err) < 0)
		return -1;
	return store_read(container, err);
}

static int store_write(const struct container *container, const char *name, struct oci_text text)
{
	scoped_fd fd =
		openat(container->dir, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	return fd < 0 ? -1 : fd_write_all(fd, text.bytes, text.length);
}

/*
 * Puts the new record in place. An old one is exchanged and unlinked, because renaming over a file makes ext4
 * write it to disk at once. That is slow, and the state need not survive a crash of the machine.
 */
static int store_replace(const struct container *container)
{
	int dir = container->dir;
	if (container->contents == RECORD_READ &&
	    renameat2(dir, RECORD_NEXT, dir, RECORD, RENAME_EXCHANGE) == 0)
		return unlinkat(dir, RECORD_NEXT, 0);
	return renameat(dir, RECORD_NEXT, dir, RECORD);
}

int store_save(struct container *container, struct error *err)
{
	container->record.version = RECORD_VERSION;
	struct oci_text text =
		oci_write(container->rt->arena, &record_schema, &container->record, OCI_COMPACT);
	if (text.length > OCI_MAX_SIZE)
		return fail_at(err, ERROR_INVALID_VALUE, "annotations", "too large to store");
	if (store_write(container, RECORD_NEXT, text) < 0 || store_replace(container) < 0)
		return fail_store(container, "write the record in", err);
	container->contents = RECORD_READ;
	return 0;
}

int store_save_config(const struct container *container, struct oci_text text, struct error *err)
{
	/* The config is read only after a later record says that it is there, so no rename is needed. */
	if (store_write(container, STORED_CONFIG, text) < 0)
		return fail_store(container, "write the config in", err);
	return 0;
}

int store_load_config(const struct container *container, struct oci_config *config, struct error *err)
{
	struct oci_arena *arena = container->rt->arena;
	struct oci_text text;
	if (file_read(arena, container->dir, STORED_CONFIG, OCI_MAX_SIZE, &text) < 0)
		return fail_store(container, "read the config in", err);
	*config = (struct oci_config){ 0 };
	return json_file_parse(arena, "the stored config", text, &oci_config_schema, config, err);
}

const char *store_make_root_mount_point(const struct container *container, struct error *err)
{
	char path[PATH_MAX];
	if (mkdirat(container->dir, ROOT_MOUNT_POINT, 0700) == 0 &&
	    procfs_fd_path(container->rt->proc, container->dir, path, sizeof(path)) == 0)
		return path_from(container->rt->arena, path, ROOT_MOUNT_POINT);
	fail_store(container, "make a mount point in", err);
	return NULL;
}

/*
 * Removing a mount point detaches whatever other mount namespaces have on it. A mount in our own namespace
 * makes it fail with EBUSY, and has to be unmounted first.
 */
static int remove_root_mount_point(const struct container *container)
{
	while (unlinkat(container->dir, ROOT_MOUNT_POINT, AT_REMOVEDIR) < 0 && errno != ENOENT) {
		if (errno != EBUSY)
			return -1;
		const char *path = oci_format(container->rt->arena, "/proc/self/fd/%d/" ROOT_MOUNT_POINT,
					      container->dir);
		if (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) < 0)
			return -1;
	}
	return 0;
}

int store_remove(const struct container *container, struct error *err)
{
	/*
	 * This is tried whatever the record says, because emptying the folder must never reach into a
	 * container's root.
	 */
	if (remove_root_mount_point(container) < 0)
		return fail_store(container, "unmount the root in", err);

	/* Of the folder's files the record goes first: without one, a container owns nothing on the host. */
	if (unlinkat(container->dir, RECORD, 0) < 0 && errno != ENOENT && errno != EISDIR)
		return fail_store(container, "remove", err);
	/* Usually these two are the only other files, and then the folder need not be listed. */
	unlinkat(container->dir, STORED_CONFIG, 0);
	unlinkat(container->dir, GATE, 0);
	if (unlinkat(container->root, container->id, AT_REMOVEDIR) < 0 &&
	    file_remove_tree(container->root, container->id) < 0)
		return fail_store(container, "remove", err);
	return 0;
}

static int is_container(const struct dirent *entry)
{
	return is_id(entry->d_name) && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN);
}

int store_list(const struct runtime *rt, struct oci_strings *ids, struct error *err)
{
	struct dirent **entries = NULL;
	int count = scandir(rt->root, &entries, is_container, alphasort);
	if (count < 0 && errno != ENOENT)
		return fail_errno(err, ERROR_SYSTEM, "cannot list %s", rt->root);

	*ids = (struct oci_strings){ 0 };
	for (int i = 0; i < count; i++) {
		list_add(rt->arena, ids, oci_copy(rt->arena, entries[i]->d_name, strlen(entries[i]->d_name)));
		free(entries[i]);
	}
	free(entries);
	return 0;
}
