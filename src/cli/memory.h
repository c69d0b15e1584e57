/* What a command does when memory runs out: it undoes what it has made, reports one error, and exits. */
#pragma once

#include "cli/output/logger.h"
#include "container/rescue.h"

/* Sets memory aside for those steps. Returns the struct in which the command notes what there is to undo. */
struct rescue *memory_reserve(struct logger *logger, int failure_status);
