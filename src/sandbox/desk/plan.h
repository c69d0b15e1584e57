/* The part of a sandbox's plan for --doctor and --expect. */
#pragma once

#include "sandbox/desk/expectation.h"
#include "sandbox/view.h"

struct desk_plan {
	bool is_open; /* the sandbox has the doctor, and the keeper answers it */
	struct OCI_LIST(struct expectation) expectations;
	struct oci_strings hidden; /* the masks and covers that the doctor may be told of */
};

/* view must be complete. If there is to be a doctor, it gets a cover on the doctor's folder. */
int desk_plan(struct oci_arena *arena, const struct sandbox_choices *choices, struct view *view,
	      struct desk_plan *plan, struct error *err);

/* Whether bind is that cover. */
bool desk_is_folder(const struct desk_plan *plan, const struct view_bind *bind);
