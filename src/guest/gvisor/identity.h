/*
 * runsc's file server, the gofer, has to be root, and an ordinary user can map only one id. So in the guest,
 * all that belongs to the caller belongs to root. A command therefore keeps the id 0, in a user namespace
 * that shows that as the id which it would have under any other backend:
 *
 *   container     the nest, and the guest     a command's namespace
 *   spec.uid  ->  0                       ->  spec.uid
 */
#pragma once

#include "sandbox/guest/spec.h"

/*
 * An id of the guest's that no command has. It owns what commands must leave alone. It is also the agent's
 * real and saved id, because gVisor does not shield PID 1 from signals.
 */
enum { IDENTITY_AGENT = 1 };

/*
 * Just after this process has made a user namespace, maps the ids that it had before. /proc has to be there.
 * Returns -1 with errno set.
 */
int identity_map(uint32_t uid, uint32_t outer_uid, uint32_t gid, uint32_t outer_gid);
