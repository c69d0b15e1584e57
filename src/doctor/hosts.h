/* The checks that connect: those of hosts and of ports. */
#pragma once

#include "doctor/connection.h"
#include "doctor/finding.h"
#include "doctor/status.h"

/* Concludes every finding of those two kinds. Several are tried at a time. */
void hosts_check(struct oci_arena *arena, const struct status *status, struct findings findings,
		 struct patience patience);
