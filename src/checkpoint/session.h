/* What checkpoint and restore have in common: CRIU, its two folders, and the request that grows for it. */
#pragma once

#include <sched.h>

#include "checkpoint/criu/criu.h"
#include "checkpoint/image_options.h"
#include "config/namespace/idmap.h"
#include "container/runtime.h"
#include "container/state/record.h"

/* Joined namespaces that CRIU leaves alone, and takes by descriptor. It joins the others by path. */
enum { SESSION_EXTERNAL_NAMESPACES = CLONE_NEWNET | CLONE_NEWPID };

struct session {
	struct criu criu;
	struct protobuf_writer request;
	const char *image_path, *work_path;
	int images, work;
};
#define SESSION(arena) ((struct session){ CRIU(arena), { arena }, .images = -1, .work = -1 })
#define scoped_session __attribute__((cleanup(session_close))) struct session
void session_close(struct session *session);

/* Checks that we are root and that CRIU is there. Makes nothing. */
int session_begin(struct session *session, const struct runtime *rt, const struct image_options *options,
		  struct error *err);

/* Refuses a container that could not come back with all that its config asks for. */
int session_check_config(const struct oci_config *config, const struct namespaces_plan *namespaces,
			 struct error *err);

int session_open_images(struct session *session, bool make, struct error *err);
int session_open_work(struct session *session, const char *log_name, struct error *err);

/*
 * CRIU reads the images as the root of the container's user namespace. Lets that root's group enter their
 * folder, and those of earlier dumps, and no more.
 */
int session_share_images(const struct session *session, const struct idmap_plan *idmap, struct error *err);

/* Adds the options that both directions take. The session's folders are final. */
void session_request(struct session *session, const struct image_options *options, bool has_cgroups);

/* Names the file of further options that CRIU is to read, if there is one. Its options override ours. */
void session_request_config(struct session *session, const struct record *record);

/* What the images call an external namespace. It is also the kernel's name for the type. */
const char *session_namespace_key(int flag);
