#include "container/rescue.h"

#include "container/child/process.h"

void rescue_undo(struct rescue *rescue, const struct error *err)
{
	if (rescue->in_child)
		process_fail(rescue->launch, err);
	/* Without a pidfd the child may have been reaped already, and its pid may be another process's. */
	if (rescue->launch && rescue->launch->child.pidfd >= 0)
		launch_abort(rescue->launch);

	struct container *container = rescue->container;
	if (!container)
		return;
	if (rescue->tried)
		container->record.has_late_hooks = false;
	rescue->tried = true;
	container_discard(container, &(struct error){ 0 });
	rescue->container = NULL;
}
