#include "sandbox/rehearsal.h"

#include "libocispec/list.h"
#include "sandbox/report.h"
#include "sys/task.h"

void rehearsal_prepare(struct oci_arena *arena, struct sandbox_request *request)
{
	/* A rootfs or a share may supply some other program by that name. Any later origin overrides this. */
	static const struct sandbox_origin patience = { .settings.timeout = "30s" };
	sandbox_request_add_defaults(arena, request, &patience);
	request->command = (struct oci_strings){ 0 };
	list_add(arena, &request->command, "true");
}

/* A --rootfs may have no `true`, but by the time that shows, the sandbox has been built. */
int rehearsal_run(struct supervisor *supervisor, struct sandbox *sandbox, struct error *err)
{
	struct ending ending;
	if (keeper_run(supervisor, sandbox, &(struct keeper_request){ STREAMS_STANDARD }, &ending, err) < 0)
		return err->code == ERROR_PROGRAM_NOT_FOUND ? 0 : -1;
	if (!ending.limit && !ending.status)
		return 0;
	suggest(err, "raise the limits, or share what the program needs");
	return fail(err, ERROR_INVALID_VALUE, "in that sandbox, `true` %s (%s)",
		    task_describe(ending.status).text, report_outcome(&ending));
}
