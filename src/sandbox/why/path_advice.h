/* From a path that the command could not use to the flag that would let it. */
#pragma once

#include "sandbox/why/host_paths.h"
#include "sandbox/why/sighting.h"
#include "sandbox/why/suspect.h"

/* Returns false if the host would have failed the command too, or if the attempt was mere routine. */
bool path_advice(struct host_paths *host, const struct sighting *sighting, bool has_failed,
		 struct suspect *suspect);
