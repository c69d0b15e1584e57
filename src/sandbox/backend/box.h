/*
 * The container that every backend builds: the whole sandbox for namespaces, and the confinement of a guest
 * for the others. The functions that take a void pointer serve as a backend's own (backend.h).
 */
#pragma once

#include "sandbox/backend/backend.h"
#include "sandbox/backend/namespaces_config.h"
#include "supervise/container_job.h"

struct box {
	struct runtime *rt;
	const struct sandbox_plan *plan;
	struct namespaces_caller caller;
	struct oci_config config; /* for the backend to set */

	bool measures;
	struct container container;
	struct child init;
	struct container_job *job; /* null until it has begun */
	int orders;                /* our end of the socket that takes commands, or -1 */
};

int box_begin(struct box *box, struct runtime *rt, const struct sandbox_plan *plan, struct error *err);

/* Makes the socket that takes commands, and returns its far end. box_open must follow. */
int box_make_orders(struct box *box, struct error *err);

int box_open(struct box *box, const struct sandbox_opening *opening, struct launch_options launch,
	     struct error *err);

const char *box_describe(void *context);
struct sandbox_entrance box_entrance(void *context);
void box_reword(const void *context, const struct sandbox_plan *plan, struct error *err);
struct job *box_spawn(void *context, struct loop *loop, struct error *err);
void box_close(void *context);
