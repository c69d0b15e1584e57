/* Takes the place of resolver.c after `configure --without-cares`. */
#include "sandbox/egress/resolver.h"

const bool resolver_built = false;

struct resolver *resolver_open(int poller, bool is_brief, struct error *err)
{
	(void)poller;
	(void)is_brief;
	suggest(err, "give addresses in place of names, or use a cleat that was built with c-ares");
	error_set(err, ERROR_NOT_BUILT_IN, 0, NULL,
		  "this cleat was built without c-ares, and cannot look names up");
	return NULL;
}

bool resolver_look_up(struct resolver *resolver, const struct host_name *name, struct inquirer *inquirer)
{
	(void)resolver;
	(void)name;
	(void)inquirer;
	return false;
}

void resolver_tick(struct resolver *resolver)
{
	(void)resolver;
}
