/* Keeps a read-only path read-only where a writable share shows it too. */
#pragma once

#include "sandbox/view/builder.h"

/* Call it after view_add_covers. */
int view_spread_read_only(struct view_builder *builder);

/* A read-only bind for a path of the host that the writable share shows at destination. */
struct view_bind view_read_only_part(const struct view_bind *share, const struct view_guard *guard,
				     const char *host_path, const char *destination);
