/*
 * The process that watches for --why. It has the listener of the sandbox's filter, and is its tracer. It
 * answers each call as the filter alone would have, and notes what the command is about to find missing or
 * refused.
 *
 * It joins the sandbox's user, mount and network namespaces, with the command's ids, so it sees what the
 * command sees. It looks up nothing of the host's, so not even its timing could tell the command about that.
 * It stays out of the pid namespace, where the command could see and kill it.
 *
 *   keeper                 watcher
 *                      <-  a struct error, which is empty once it is ready
 *   a number           ->
 *                      <-  each struct sighting since the last question, and then the same number
 */
#pragma once

#include "container/container.h"
#include "sandbox/plan.h"

/* In a child of the keeper. It ends when the keeper hangs up. */
_Noreturn void watcher_run(const struct sandbox_plan *plan, const struct child *init, int keeper);
