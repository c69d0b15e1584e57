/*
 * One run of CRIU, with the steps that checkpoint and restore have in common: finding the program, opening
 * its folders for images and for work, and building its request. These run in the runtime's own process.
 */
#pragma once

#include <sched.h>

#include "checkpoint/criu/criu.h"
#include "checkpoint/image_options.h"
#include "config/namespace/idmap.h"
#include "container/runtime.h"
#include "container/state/record.h"

/*
 * If the container has joined a namespace of these types, CRIU does not save it, and gets a descriptor for it
 * at the restore. It joins those of the other types by path.
 */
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

/* Checks that we are root and that CRIU is there. It creates no file. */
int session_begin(struct session *session, const struct runtime *rt, const struct image_options *options,
		  struct error *err);

/* Refuses a container that could not come back with all that its config asks for. */
int session_check_config(const struct oci_config *config, const struct namespaces_plan *namespaces,
			 struct error *err);

/* If make is true, a missing folder is made. */
int session_open_images(struct session *session, bool make, struct error *err);
int session_open_work(struct session *session, const char *log_name, struct error *err);

/*
 * CRIU reads the images as the root user of the container's user namespace. This lets that user's group enter
 * the folder of the images and those of earlier dumps, but not list or change them.
 */
int session_share_images(const struct session *session, const struct idmap_plan *idmap, struct error *err);

/* Adds the options that dump and restore share. Open the folders first: it names their descriptors. */
void session_request(struct session *session, const struct image_options *options, bool has_cgroups);

/* Names the file of further options that CRIU is to read, if there is one. Its options override ours. */
void session_request_config(struct session *session, const struct record *record);

/* What the images call a namespace of SESSION_EXTERNAL_NAMESPACES. It is also its name in /proc/PID/ns. */
const char *session_namespace_key(int flag);
