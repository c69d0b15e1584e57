/* Saves a container's processes to files with CRIU, and makes a container from those files again. */
#pragma once

#include "checkpoint/image_options.h"
#include "container/container.h"

struct checkpoint_options {
	const char *id;
	struct image_options images;
	const char *parent_path; /* an earlier dump, relative to image_path */
	const char *page_server; /* ADDRESS:PORT */
	unsigned status_fd;      /* gets a byte, and is closed, once lazy pages are served; 0 for none */
	bool leave_running, pre_dump, tcp_skip_in_flight, link_remap;
};

/* Saves the container and then deletes it, unless it is to be left running. After a failure it runs on. */
int container_checkpoint(struct runtime *rt, const struct checkpoint_options *options, struct error *err);

struct restore_options {
	struct image_options images;
	const char *lsm_profile; /* apparmor:PROFILE or selinux:LABEL, in place of the saved one */
	const char *lsm_mount_context;
};

/* Like container_create followed by container_start. On failure nothing is left. */
int container_restore(struct container *container, const struct create_options *create,
		      const struct restore_options *options, struct child *init, struct error *err);
