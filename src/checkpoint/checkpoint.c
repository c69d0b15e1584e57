#include "checkpoint/checkpoint.h"

#include <string.h>
#include <sys/stat.h>

#include "cgroup/fs/dir.h"
#include "checkpoint/manifest.h"
#include "checkpoint/session.h"
#include "checkpoint/streams.h"
#include "container/destroy.h"
#include "container/dying.h"
#include "container/state/gate.h"
#include "container/state/status.h"
#include "sys/fd.h"
#include "sys/task.h"
#include "sys/text/number.h"

struct dump {
	struct container *container;
	const struct checkpoint_options *options;
	struct session *session;
	struct manifest manifest;
};

static int request_page_server(struct protobuf_writer *request, const char *text, struct error *err)
{
	const char *colon = strrchr(text, ':');
	uint64_t port = 0;
	if (!colon || !number_parse(colon + 1, UINT16_MAX, &port) || !port)
		return fail_at(err, ERROR_BAD_USAGE, "--page-server", "expected ADDRESS:PORT, not \"%s\"",
			       text);
	size_t length = (size_t)(colon - text);
	/* CRIU wants an IPv6 address without its brackets. */
	if (length > 2 && *text == '[' && colon[-1] == ']') {
		text++;
		length -= 2;
	}
	rpc_page_server(request, length ? oci_copy(request->arena, text, length) : NULL, (uint16_t)port);
	return 0;
}

static int check_options(const struct checkpoint_options *options, struct error *err)
{
	if (options->parent_path && *options->parent_path == '/') {
		suggest(err, "give it as seen from --image-path, such as ../earlier");
		return fail_at(err, ERROR_BAD_USAGE, "--parent-path", "%s is not a relative path",
			       options->parent_path);
	}
	if (options->images.lazy_pages && !options->page_server)
		return fail(err, ERROR_BAD_USAGE,
			    "--lazy-pages needs --page-server, the address to serve them on");
	return 0;
}

static int open_running(struct container *container, struct error *err)
{
	enum status status = STATUS_STOPPED;
	if (store_open(container, STORE_LOCK, err) < 0)
		return -1;
	if (container_status(container, &status, err) < 0)
		return -1;
	if (status != STATUS_RUNNING && status != STATUS_PAUSED)
		return status_refuse(container, status, "checkpoint", err);
	/* A container that was paused before `start` is still running cleat's code, and not its program. */
	enum gate_state gate = GATE_MISSING;
	if (gate_look(container->dir, &gate, err) < 0)
		return -1;
	return gate == GATE_PASSED ? 0 : status_refuse(container, STATUS_CREATED, "checkpoint", err);
}

static int make_manifest(const struct container *container, struct manifest *manifest, struct error *err)
{
	const struct runtime *rt = container->rt;
	struct oci_config config;
	struct namespaces_plan namespaces;
	if (store_load_config(container, &config, err) < 0)
		return -1;
	if (namespaces_plan(rt->arena, &config, &rt->host, &namespaces, err) < 0)
		return -1;
	/* A path that named one of the runtime's own namespaces does not count as joining it. */
	namespaces.joined &= (int)container->record.namespaces;
	const char *profile = config.process.apparmor_profile;
	*manifest = (struct manifest){
		.created = (uint32_t)namespaces.created,
		.joined = (uint32_t)namespaces.joined,
		.uids = manifest_mappings(rt->arena, &config.linux_.uid_mappings),
		.gids = manifest_mappings(rt->arena, &config.linux_.gid_mappings),
		.terminal = config.process.terminal,
		.apparmor = profile && *profile && strcmp(profile, "unconfined") != 0,
		.streams = container->record.streams,
	};
	if (session_check_config(&config, &namespaces, err) < 0)
		return -1;
	return mounts_survey(rt->arena, rt->proc, container->record.pid, &manifest->mounts, err);
}

static int check_parent(const struct dump *dump, struct error *err)
{
	const char *path = dump->options->parent_path;
	struct stat parent;
	struct stat images;
	if (!path)
		return 0;
	if (fstatat(dump->session->images, path, &parent, 0) < 0 || fstat(dump->session->images, &images) < 0)
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, "--parent-path", "cannot find %s/%s",
				     dump->session->image_path, path);
	if (!S_ISDIR(parent.st_mode) || (parent.st_dev == images.st_dev && parent.st_ino == images.st_ino))
		return fail_at(err, ERROR_PATH_UNUSABLE, "--parent-path",
			       "%s is not the folder of an earlier dump", path);
	return 0;
}

/* Tells CRIU of the mounts, streams and namespaces that belong to the outside, and are not to be saved. */
static int request_externals(const struct dump *dump, struct error *err)
{
	const struct runtime *rt = dump->container->rt;
	const struct manifest *manifest = &dump->manifest;
	struct protobuf_writer *request = &dump->session->request;
	for_each(mount, manifest->mounts)
		if (mount->external)
			protobuf_put_text(
				request, RPC_EXTERNAL,
				mounts_for_dump(rt->arena, mount, index_of(mount, manifest->mounts)));
	for_each(stream, manifest->streams)
		protobuf_put_text(request, RPC_EXTERNAL, streams_external(rt->arena, *stream));

	for (const struct name *type = namespace_types; type->name; type++) {
		if (!(type->value & manifest->joined & SESSION_EXTERNAL_NAMESPACES))
			continue;
		struct stat st;
		const char *key = session_namespace_key((int)type->value);
		if (fstatat(rt->proc, oci_format(rt->arena, "%d/ns/%s", dump->container->record.pid, key),
			    &st, 0) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot examine the container's %s namespace",
					  type->name);
		protobuf_put_text(request, RPC_EXTERNAL,
				  oci_format(rt->arena, "%s[%ju]:%s", key, (uintmax_t)st.st_ino, key));
	}
	return 0;
}

static int request_dump(const struct dump *dump, struct error *err)
{
	const struct checkpoint_options *options = dump->options;
	const struct record *record = &dump->container->record;
	struct protobuf_writer *request = &dump->session->request;
	const struct cgroup_dir *freezer = cgroup_dir_for(&record->cgroup.dirs, "freezer");
	session_request(dump->session, &options->images, record->cgroup.dirs.count);
	session_request_config(dump->session, record);
	protobuf_put_number(request, RPC_PID, (uint64_t)record->pid);
	protobuf_put_text(request, RPC_FREEZE_CGROUP, freezer ? freezer->path : NULL);
	protobuf_put_text(request, RPC_PARENT_IMAGES, options->parent_path);
	rpc_switch(request, RPC_TRACK_MEMORY, options->pre_dump || options->parent_path);
	rpc_switch(request, RPC_LEAVE_RUNNING, options->leave_running);
	rpc_switch(request, RPC_TCP_SKIP_IN_FLIGHT, options->tcp_skip_in_flight);
	rpc_switch(request, RPC_LINK_REMAP, options->link_remap);
	return request_externals(dump, err);
}

/*
 * Writes the manifest, which marks the checkpoint as complete. CRIU has saved the processes and keeps them
 * stopped, so their mounts cannot change any more. If this fails, CRIU lets them run on.
 */
static int complete_checkpoint(struct dump *dump, struct error *err)
{
	const struct runtime *rt = dump->container->rt;
	const struct session *session = dump->session;
	struct saved_mounts mounts;
	if (mounts_survey(rt->arena, rt->proc, dump->container->record.pid, &mounts, err) < 0)
		return -1;
	if (mounts_equal(&mounts, &dump->manifest.mounts))
		return manifest_save(rt->arena, session->images, session->image_path, &dump->manifest, err);
	suggest(err, "try again");
	return fail(err, ERROR_STATE, "the container's mounts changed during the checkpoint");
}

/* Tells the caller that lazy pages are being served. */
static int announce_page_server(int status_fd, struct error *err)
{
	if (fd_write_all(status_fd, "", 1) < 0 || close(status_fd) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--status-fd", "cannot write to descriptor %d",
				     status_fd);
	return 0;
}

static int on_event(void *context, const struct rpc_reply *event, int *fd, struct error *err)
{
	struct dump *dump = context;
	(void)fd;
	if (strcmp(event->event, "post-dump") == 0 && !dump->options->pre_dump)
		return complete_checkpoint(dump, err);
	if (strcmp(event->event, "status-ready") == 0 && dump->options->status_fd)
		return announce_page_server((int)dump->options->status_fd, err);
	return 0;
}

static int run_criu(struct dump *dump, struct error *err)
{
	struct session *session = dump->session;
	pid_t pid = fork();
	if (pid < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start a process for CRIU");
	if (pid == 0) {
		criu_exec(&session->criu, NULL, 0, err);
		/* The parent's error will send the user to the log. */
		fd_write_all(session->criu.log, err->message, strlen(err->message));
		_exit(1);
	}
	int result = criu_call(&session->criu, dump->options->pre_dump ? RPC_PRE_DUMP : RPC_DUMP,
			       &session->request, on_event, dump, err);
	task_reap(pid);
	return result;
}

int container_checkpoint(struct runtime *rt, const struct checkpoint_options *options, struct error *err)
{
	scoped_container container = CONTAINER(rt, options->id);
	scoped_session session = SESSION(rt->arena);
	struct dump dump = { &container, options, &session };
	if (check_options(options, err) < 0)
		return -1;
	if (options->page_server && request_page_server(&session.request, options->page_server, err) < 0)
		return -1;
	if (session_begin(&session, rt, &options->images, err) < 0)
		return -1;
	if (open_running(&container, err) < 0)
		return -1;
	if (make_manifest(&container, &dump.manifest, err) < 0) {
		dying_explain(&container, "checkpoint", err);
		return -1;
	}

	if (session_open_images(&session, true, err) < 0)
		return -1;
	if (check_parent(&dump, err) < 0)
		return -1;
	if (session_open_work(&session, "dump.log", err) < 0)
		return -1;
	if (request_dump(&dump, err) < 0)
		return -1;
	/* A manifest left by an earlier checkpoint would make half-written images look complete. */
	if (manifest_remove(session.images, session.image_path, err) < 0)
		return -1;
	if (run_criu(&dump, err) < 0)
		return -1;
	return options->leave_running || options->pre_dump ? 0 : container_destroy(&container, NULL, err);
}
