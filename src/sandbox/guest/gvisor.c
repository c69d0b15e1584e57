#include "sandbox/guest/kind.h"

static int find(struct guest_outfit *outfit, struct error *err)
{
	return fail(err, ERROR_NO_ISOLATION, "this cleat lacks the backend %s", outfit->backend);
}

const struct guest_kind gvisor_kind = { .find = find };
