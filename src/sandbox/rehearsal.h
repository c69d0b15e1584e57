/* Finds out whether a sandbox can be had on this host, by running `true` in it in place of its command. */
#pragma once

#include "sandbox/keeper.h"

/* Gives the request that command. Call it before sandbox_plan. */
void rehearsal_prepare(struct oci_arena *arena, struct sandbox_request *request);

/* Takes the place of keeper_run. It also fails if the limits leave `true` no room. */
int rehearsal_run(struct supervisor *supervisor, struct sandbox *sandbox, struct error *err);
