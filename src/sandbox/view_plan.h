/* Which of the host's files a sandbox sees, and where. Looks at the host, but changes nothing. */
#pragma once

#include "sandbox/policy.h"

struct view_bind {
	const char *source; /* a real path, if the caller gave it */
	const char *destination;
	bool writable;
	bool keeps_link; /* a source that is a link is copied, not followed */
	bool as_caller;  /* it is of no use without the caller's own rights */
};

struct view {
	struct OCI_LIST(struct view_bind) binds; /* each after those that it lies in */
	struct oci_strings masks;
	const char *cwd;
};

/* reserved are the real paths of cleat's own files, which are hidden like those of --deny. */
int view_build(struct oci_arena *arena, const struct sandbox_settings *settings, bool host_network,
	       struct oci_strings reserved, struct view *view, struct error *err);
