/*
 * Seccomp filters that go on top of the container's, which has already refused the calls of other
 * architectures. Each function returns -1 with errno set if it fails.
 */
#pragma once

/*
 * For runsc. A new file in a set-group-id folder gets that folder's group, and runsc then sets it once more.
 * That would fail for a group that its user namespace does not map, so the call is skipped.
 */
int filters_skip_unmapped_chown(void);

/* For the monitor: takes back all that the container allows only for runsc's sake. */
int filters_end_privileges(void);

/* For the nest's init: any call but those for waiting, closing and exiting kills it. */
int filters_allow_only_waiting(void);
