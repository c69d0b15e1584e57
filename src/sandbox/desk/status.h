/* The desk's answer to "status": see protocol/desk.h. It has nothing of the host in it. */
#pragma once

#include "sandbox/backend/choose.h"
#include "sandbox/desk/requests.h"

/* A sandbox, or a command in a kept one, as far as it takes to tell what is left of its limits. */
struct desk_subject {
	const struct sandbox_plan *plan;
	const struct job *job;
	const struct cgroup_record *cgroup;
};

/* command may be null. */
void desk_write_status(struct oci_writer *out, const struct sandbox *sandbox, const struct job *job,
		       const struct desk_subject *command, const struct requests *requests);
