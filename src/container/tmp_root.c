#include "container/tmp_root.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sys/procfs.h"

/*
 * A sandbox that shares /tmp hides only the folder that we would choose, so its command could plant another,
 * with hooks for us to run. It cannot set this bit, which means nothing else on a folder.
 */
enum { OWN_MARK = S_ISUID };

/* Whoever controls a state folder chooses which hooks we run. */
static bool is_private(const struct host *host, const char *path, mode_t mark)
{
	struct stat st;
	if (lstat(path, &st) < 0)
		return false;
	if (!S_ISDIR(st.st_mode) || st.st_uid != host->uid ||
	    (st.st_mode & (S_IWGRP | S_IWOTH | mark)) != mark)
		return false;
	/* A user namespace shows all the owners that it does not map as one id, which may be ours too. */
	return !host->in_user_namespace || access(path, W_OK) == 0;
}

/* Such a caller sees itself as nobody, and would make the folder of the real nobody. */
static bool is_unmapped(struct oci_arena *arena, int proc, const struct host *host)
{
	struct oci_text map;
	return host->in_user_namespace && procfs_read(arena, proc, "self/uid_map", &map) == 0 && !*map.bytes;
}

/* A spare stays in use even when the usual name has become free, as it may hold containers. */
static const char *find_spare(struct oci_arena *arena, const struct host *host, const char *usual)
{
	glob_t names;
	if (glob(oci_format(arena, "%s.[0-9]*", usual), 0, NULL, &names) != 0)
		return NULL;
	const char *spare = NULL;
	for (size_t i = 0; !spare && i < names.gl_pathc; i++)
		if (is_private(host, names.gl_pathv[i], OWN_MARK))
			spare = oci_copy(arena, names.gl_pathv[i], strlen(names.gl_pathv[i]));
	globfree(&names);
	return spare;
}

const char *tmp_root_usual(struct oci_arena *arena, const struct host *host)
{
	return oci_format(arena, "/tmp/cleat-%u", host->uid);
}

int tmp_root_find(struct oci_arena *arena, int proc, const struct host *host, const char **path,
		  struct error *err)
{
	if (is_unmapped(arena, proc, host)) {
		suggest(err, "map your user id, as unshare --map-root-user does");
		return fail(err, ERROR_STATE_FOLDER,
			    "you have no id in this user namespace, and so no state folder");
	}
	*path = tmp_root_usual(arena, host);
	if (is_private(host, *path, OWN_MARK))
		return TMP_ROOT_FOUND;
	const char *spare = find_spare(arena, host, *path);
	if (spare) {
		*path = spare;
		return TMP_ROOT_FOUND;
	}
	/* Earlier versions set no mark. With no spare, every sandbox has had to hide this very folder. */
	if (is_private(host, *path, 0))
		return TMP_ROOT_FOUND;
	return faccessat(AT_FDCWD, *path, F_OK, AT_SYMLINK_NOFOLLOW) < 0 ? TMP_ROOT_FREE : TMP_ROOT_TAKEN;
}

/* The names are tried in order, so that commands that start together agree on one. */
static int name_spare(struct oci_arena *arena, const struct host *host, const char *draft, const char **path)
{
	for (uint64_t number = 1;; number++) {
		const char *spare = oci_format(arena, "%s.%" PRIu64, *path, number);
		if (renameat2(AT_FDCWD, draft, AT_FDCWD, spare, RENAME_NOREPLACE) < 0) {
			if (errno != EEXIST)
				return -1;
			if (!is_private(host, spare, OWN_MARK))
				continue;
			rmdir(draft);
		}
		*path = spare;
		return 0;
	}
}

static int fail_to_make(const char *path, struct error *err)
{
	suggest(err, "set XDG_RUNTIME_DIR, or use --root");
	return fail_errno(err, ERROR_STATE_FOLDER, "cannot make the state folder %s", path);
}

int tmp_root_make(struct oci_arena *arena, const struct host *host, const char **path, struct error *err)
{
	/* Without its mark the folder still works, but finding it takes a search of /tmp. */
	if (mkdir(*path, 0700) == 0)
		chmod(*path, 0700 | OWN_MARK);
	else if (errno != EEXIST)
		return fail_to_make(*path, err);
	if (is_private(host, *path, 0))
		return 0;

	/* The spare is marked under another name, so that no other command meets it unmarked. */
	char *draft = oci_format(arena, "%s.new-XXXXXX", *path);
	if (!mkdtemp(draft))
		return fail_to_make(draft, err);
	if (chmod(draft, 0700 | OWN_MARK) == 0 && name_spare(arena, host, draft, path) == 0)
		return 0;
	fail_to_make(draft, err);
	rmdir(draft);
	return -1;
}
