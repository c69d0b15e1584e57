/* From the text of a policy to the sandbox's plan and its config. Planning looks at paths, but makes nothing.
 */
#include "libocispec/list.h"
#include "sandbox/backend/namespaces_config.h"
#include "sandbox/plan.h"
#include "sandbox/policy.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/path.h"
#include "tests/fuzz/fuzz.h"

/* Each bind comes after those that it lies in, and none replaces the root. */
static void check_view(const struct view *view)
{
	for_each(bind, view->binds) {
		assert(!bind->source || *bind->source == '/');
		assert(*bind->destination == '/' && bind->destination[1]);
		for (const struct view_bind *earlier = view->binds.items; earlier < bind; earlier++)
			assert(!path_below(earlier->destination, bind->destination));
	}
}

/* The runtime reads the config back from JSON, which must change nothing. */
static void check_config(struct oci_arena *arena, const struct sandbox_plan *plan)
{
	struct oci_config config = namespaces_config(arena, plan, &(struct namespaces_caller){ 0, 0, true });
	config.linux_.seccomp = (struct oci_seccomp){ 0 }; /* it is long, and the same for every policy */
	struct oci_text text = oci_write(arena, &oci_config_schema, &config, OCI_COMPACT);
	struct oci_config again = { 0 };
	int result = oci_read(arena, &oci_config_schema, text, &again, NULL, &(struct oci_error){ 0 });
	assert(result == 0 && strcmp(again.process.cwd, plan->command.cwd) == 0);
	for (size_t i = 0; i < config.mounts.count; i++)
		assert(strcmp(again.mounts.items[i].destination, config.mounts.items[i].destination) == 0);
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	static const char *const environment[] = { "TERM=dumb", "HOME=/usr/share", "TOOL=/usr/lib",
						   "LATIN=\xe4", NULL };
	struct sandbox_origin policy;
	struct error err = { 0 };
	if (sandbox_policy_parse(arena, environment, "policy.json", input, &policy, &err) < 0) {
		assert(*err.message &&
		       (error_kind(&err) == ERROR_KIND_CONFIG || sandbox_option_find(err.path)));
		return;
	}

	policy.folder = "/usr";
	/* This option reads no more of the input, and would start Git each time. */
	policy.settings.project.value = false;
	struct sandbox_request request = { .environment = environment, .report = -1 };
	list_add(arena, &request.origins, &policy);
	if (!policy.command.count)
		list_add(arena, &request.command, "true");
	scoped_fd proc = procfs_open_root(&err);
	const struct sandbox_plan *plan =
		sandbox_plan(&(struct runtime){ arena, .root = "/run/cleat", .proc = proc }, &request, &err);
	if (!plan) {
		assert(*err.message && sandbox_option_find(err.path));
		return;
	}
	check_view(&plan->view);
	check_config(arena, plan);
}
