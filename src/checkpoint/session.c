#include "checkpoint/session.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "config/lsm/landlock.h"
#include "config/supervision.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/path.h"

enum { LOG_LEVEL_ALL = 4, MAX_PARENTS = 1000 };

void session_close(struct session *session)
{
	criu_close(&session->criu);
	fd_drop(&session->images);
	fd_drop(&session->work);
}

int session_begin(struct session *session, const struct runtime *rt, const struct image_options *options,
		  struct error *err)
{
	session->image_path = options->image_path ? options->image_path : "checkpoint";
	session->work_path = options->work_path ? options->work_path : session->image_path;
	if (!rt->host.rootless)
		return criu_find(&session->criu, options->search_path, err);
	suggest(err, "run the container as root");
	return fail(err, ERROR_HOST, "checkpoints need root, outside any user namespace");
}

/*
 * CRIU cannot save Landlock's rules, nor a mask whose tmpfs is mounted nowhere. And a restore does not
 * supervise the program as `run` does.
 */
static const char *unrestorable_annotation(const struct oci_map *annotations,
					   const struct supervision_plan *supervision)
{
	if (oci_map_get(annotations, ANNOTATION_LANDLOCK))
		return ANNOTATION_LANDLOCK;
	if (oci_map_get(annotations, ANNOTATION_REGULAR_MASKS))
		return ANNOTATION_REGULAR_MASKS;
	return supervision->tiny_init ? ANNOTATION_INIT : supervision->needs_caller;
}

static int check_annotations(const struct oci_map *annotations, int namespaces, struct error *err)
{
	struct supervision_plan supervision = { 0 };
	if (supervision_plan(annotations, namespaces, &supervision, err) < 0)
		return -1;
	const char *key = unrestorable_annotation(annotations, &supervision);
	if (key)
		return fail_at(err, ERROR_UNSUPPORTED, FIELD("annotations[\"%s\"]", key),
			       "a restore cannot honour it");
	return 0;
}

int session_check_config(const struct oci_config *config, const struct namespaces_plan *namespaces,
			 struct error *err)
{
	if (!(namespaces->created & CLONE_NEWNS))
		return fail_at(err, ERROR_CONFLICT, "linux.namespaces",
			       "checkpoints need a new mount namespace");
	if (namespaces->joined & (CLONE_NEWUSER | CLONE_NEWCGROUP))
		return fail_at(err, ERROR_UNSUPPORTED, "linux.namespaces",
			       "checkpoints cannot have a joined %s namespace",
			       namespaces->joined & CLONE_NEWUSER ? "user" : "cgroup");
	return check_annotations(&config->annotations, namespaces->created, err);
}

/* Only root may enter a folder that is made here, because the images hold all of the container's memory. */
static int open_folder(const char *flag, const char *path, bool make, struct error *err)
{
	if (make && file_make_dirs(path, 0700) < 0)
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, flag, "cannot make %s", path);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? fail_errno_at(err, ERROR_PATH_UNUSABLE, flag, "cannot open %s", path) : fd;
}

int session_open_images(struct session *session, bool make, struct error *err)
{
	session->images = open_folder("--image-path", session->image_path, make, err);
	return session->images < 0 ? -1 : 0;
}

int session_open_work(struct session *session, const char *log_name, struct error *err)
{
	const char *log_path = oci_format(session->criu.arena, "%s/%s", session->work_path, log_name);
	session->work = open_folder("--work-path", session->work_path, true, err);
	return session->work < 0 ? -1 : criu_open(&session->criu, session->work, log_path, err);
}

/* The link named "parent" could lead to any folder, and only that of a dump may have its mode changed. */
static bool holds_dump(int folder)
{
	return folder >= 0 && faccessat(folder, "inventory.img", F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static int share_folder(int folder, gid_t group)
{
	struct stat st;
	if (fstat(folder, &st) < 0)
		return -1;
	if (st.st_mode & S_IXOTH)
		return 0;
	if (fchmod(folder, (st.st_mode & S_IRWXU) | S_IXGRP) < 0)
		return -1;
	return fchown(folder, (uid_t)-1, group);
}

int session_share_images(const struct session *session, const struct idmap_plan *idmap, struct error *err)
{
	for_each(range, idmap->gids) {
		if (range->container_id != 0)
			continue;
		scoped_fd folder = fcntl(session->images, F_DUPFD_CLOEXEC, 0);
		for (int depth = 0; holds_dump(folder) && depth < MAX_PARENTS; depth++) {
			if (share_folder(folder, range->host_id) < 0)
				return fail_errno_at(err, ERROR_SYSTEM, "--image-path",
						     "cannot open %s to the container's root group",
						     session->image_path);
			int parent = openat(folder, "parent", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
			fd_drop(&folder);
			folder = parent;
		}
	}
	return 0;
}

static uint64_t cgroups_mode(const struct image_options *options, bool has_cgroups)
{
	if (!has_cgroups)
		return RPC_CGROUPS_IGNORE;
	return options->cgroups_mode ? options->cgroups_mode->value : RPC_CGROUPS_SOFT;
}

void session_request(struct session *session, const struct image_options *options, bool has_cgroups)
{
	struct protobuf_writer *request = &session->request;
	protobuf_put_number(request, RPC_IMAGES_FD, (uint64_t)session->images);
	protobuf_put_number(request, RPC_WORK_FD, (uint64_t)session->work);
	protobuf_put_text(request, RPC_LOG_FILE, basename(session->criu.log_path));
	protobuf_put_number(request, RPC_LOG_LEVEL, LOG_LEVEL_ALL);
	rpc_switch(request, RPC_NOTIFY_SCRIPTS, true);
	rpc_switch(request, RPC_ORPHAN_PTS_MASTER, true);

	/* CRIU leaves out interfaces and routes, because the engine sets them up again through the hooks. */
	protobuf_put_number(request, RPC_EMPTY_NAMESPACES, CLONE_NEWNET);
	protobuf_put_number(request, RPC_CGROUPS_MODE, cgroups_mode(options, has_cgroups));
	if (options->network_lock)
		protobuf_put_number(request, RPC_NETWORK_LOCK, options->network_lock->value);

	rpc_switch(request, RPC_TCP_ESTABLISHED, options->tcp_established);
	rpc_switch(request, RPC_TCP_CLOSE, options->tcp_close);
	rpc_switch(request, RPC_EXT_UNIX_SK, options->ext_unix_sk);
	rpc_switch(request, RPC_SHELL_JOB, options->shell_job);
	rpc_switch(request, RPC_FILE_LOCKS, options->file_locks);
	rpc_switch(request, RPC_AUTO_DEDUP, options->auto_dedup);
	rpc_switch(request, RPC_LAZY_PAGES, options->lazy_pages);
}

void session_request_config(struct session *session, const struct record *record)
{
	/* Engines' manuals tell users to put CRIU's options in these files, so cleat honours them too. */
	static const char *const defaults[] = { "/etc/criu/runc.conf", "/etc/criu/crun.conf" };
	const char *path = oci_map_get(&record->annotations, "org.criu.config");
	for (size_t i = 0; !path && i < COUNT(defaults); i++)
		if (access(defaults[i], F_OK) == 0)
			path = defaults[i];
	if (path && *path)
		protobuf_put_text(&session->request, RPC_CONFIG_FILE,
				  path_from(session->criu.arena, record->bundle, path));
}

const char *session_namespace_key(int flag)
{
	return flag == CLONE_NEWNET ? "net" : "pid";
}
