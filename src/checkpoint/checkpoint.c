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
	size_t bracket = length > 2 && *text == '[' && colon[-1] == ']';
	rpc_page_server(request,
			length ? oci_copy(request->arena, text + bracket, length - 2 * bracket) : NULL,
			(uint16_t)port);
	return 0;
}

static int check_options(const struct checkpoint_options *options, struct session *session, struct error *err)
{
	if (options->parent_path && *options->parent_path == '/') {
		suggest(err, "give it as seen from --image-path, such as ../earlier");
		return fail_at(err, ERROR_BAD_USAGE, "--parent-path", "%s is not a relative path",
			       options->parent_path);
	}
	if (options->images.lazy_pages && !options->page_server)
		return fail(err, ERROR_BAD_USAGE,
			    "--lazy-pages needs --page-server, the address to serve them on");
	return options->page_server ? request_page_server(&session->request, options->page_server, err) : 0;
}

static int open_running(struct container *container, struct error *err)
{
	enum status status = STATUS_STOPPED;
	if (store_open(container, STORE_LOCK, err) < 0 || container_status(container, &status, err) < 0)
		return -1;
	if (status != STATUS_RUNNING && status != STATUS_PAUSED)
		return status_refuse(container, status, "checkpoint", err);
	/* A created container that was paused is still our own code. */
	enum gate_state gate = GATE_MISSING;
	if (gate_look(container->dir, &gate, err) < 0)
		return -1;
	return gate == GATE_PASSED ? 0 : status_refuse(container, STATUS_CREATED, "checkpoint", err);
}

static int describe(const struct container *container, struct manifest *manifest, struct error *err)
{
	const struct runtime *rt = container->rt;
	struct oci_config config;
	struct namespaces_plan namespaces;
	if (store_load_config(container, &config, err) < 0 ||
	    namespaces_plan(rt->arena, &config, &rt->host, &namespaces, err) < 0)
		return -1;
	namespaces.joined &= (int)container->record.namespaces; /* not those that were the runtime's own */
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

/* The processes are stopped and saved, and would still run on if this failed. */
static int seal(struct dump *dump, struct error *err)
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

static int on_event(void *context, const struct rpc_reply *event, int *fd, struct error *err)
{
	struct dump *dump = context;
	int status_fd = (int)dump->options->status_fd;
	(void)fd;
	if (strcmp(event->event, "post-dump") == 0 && !dump->options->pre_dump)
		return seal(dump, err);
	if (strcmp(event->event, "status-ready") == 0 && status_fd &&
	    (fd_write_all(status_fd, "", 1) < 0 || close(status_fd) < 0))
		return fail_errno_at(err, ERROR_SYSTEM, "--status-fd", "cannot write to descriptor %d",
				     status_fd);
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
	if (check_options(options, &session, err) < 0 ||
	    session_begin(&session, rt, &options->images, err) < 0 || open_running(&container, err) < 0)
		return -1;
	if (describe(&container, &dump.manifest, err) < 0) {
		dying_explain(&container, "checkpoint", err);
		return -1;
	}
	if (session_open_images(&session, true, err) < 0 || check_parent(&dump, err) < 0 ||
	    session_open_work(&session, "dump.log", err) < 0 || request_dump(&dump, err) < 0 ||
	    manifest_remove(session.images, session.image_path, err) < 0 || run_criu(&dump, err) < 0)
		return -1;
	return options->leave_running || options->pre_dump ? 0 : container_destroy(&container, NULL, err);
}
