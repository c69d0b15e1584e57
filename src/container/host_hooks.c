#include "container/host_hooks.h"

#include <fcntl.h>

#include "sys/fd.h"

int container_run_hooks(const struct container *container, const struct oci_hooks *hooks, enum hook_kind kind,
			enum status status, struct error *err)
{
	if (!hooks_has(hooks, kind))
		return 0;
	/* By poststop the bundle may be gone, which must not keep a hook from cleaning up. */
	scoped_fd bundle = open(container->record.bundle, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct hook_call call = {
		.arena = container->rt->arena,
		.state = container_describe(container, status),
		.dir = bundle,
		.log = container->rt->log,
	};
	return hooks_run(hooks, kind, &call, err);
}
