/*
 * A task is one command in a kept sandbox, or one copy of a file, as the keeper sees it. It is a job whose
 * processes are reached through a shepherd (inside/order.h). No step here blocks.
 *
 *   begun ──▶ started ──▶ ended ──▶ concluded ──▶ answered ──▶ over
 *             STARTED     ENDED     output has    the client   the tree
 *                                   been relayed  is told      is gone
 *
 * Between the last two, what the command has left in the background runs on under its limits. A task that has
 * been killed is answered only when its tree is gone.
 */
#pragma once

#include "sandbox/inside/order.h"
#include "sandbox/kept/plumbing.h"
#include "sandbox/kept/site.h"
#include "supervise/denials.h"
#include "supervise/memory.h"

/* What the task's owner is told. */
struct task_events {
	void (*started)(void *context); /* may be null. If there is no failure, it comes before finished */
	void (*finished)(void *context, const struct ending *ending, const struct error *failure);
	void *context;
};

struct task_request {
	const struct sandbox_plan *plan; /* from sandbox_plan_in */
	enum order_kind kind;
	mode_t mode;            /* for ORDER_WRITE_FILE */
	struct streams streams; /* these become the task's, even if it cannot begin */
	bool measures;          /* it is to have a cgroup even if no limit needs one */
	struct task_events events;
	struct relay_sides sides; /* for the command of a one-off sandbox */
};

struct task {
	struct site *site;
	struct task_request request;
	struct loop_source source;
	int channel; /* -1 once the tree is gone */

	bool is_attached, has_started, is_concluded, is_answered;
	bool kill_is_unsent;
	uint64_t patience_ends; /* by clock_now_ns, for a kill to be done; or LOOP_NEVER */
	struct note end;        /* ENDED or FAILED, once one has come */

	struct plumbing plumbing;
	struct cgroup_record cgroup;
	struct memory_watch memory;
	struct denial_watch denials;
	struct tally tally;
	struct job job;
};

/* Returns a task from the arena, which is on the site's loop; or null, with nothing left to close. */
struct task *task_begin(struct oci_arena *arena, struct site *site, const struct task_request *request,
			struct error *err);

/* Kills the tree. If the task has not been answered yet, it fails for this reason. */
void task_abort(struct task *task, const struct error *reason);

bool task_is_over(const struct task *task);

/* Takes the task off the loop. If it is not over, closing the channel makes its shepherd give up. */
void task_close(struct task *task);
