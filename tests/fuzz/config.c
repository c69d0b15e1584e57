/* From the text of a config to its plan, on each kind of host; and a written config reads back the same. */
#include "config/plan.h"
#include "tests/fuzz/fuzz.h"

static void check_error(const struct error *err)
{
	assert(*err->message && strlen(err->message) < sizeof(err->message));
}

static void check_round_trip(struct oci_arena *arena, const struct oci_config *config)
{
	struct oci_text first = oci_write(arena, &oci_config_schema, config, OCI_COMPACT);
	struct oci_config again = { 0 };
	int result = oci_read(arena, &oci_config_schema, first, &again, NULL, &(struct oci_error){ 0 });
	assert(result == 0 &&
	       strcmp(first.bytes, oci_write(arena, &oci_config_schema, &again, OCI_COMPACT).bytes) == 0);
}

static void note_problem(void *context, const struct error *err)
{
	(void)context;
	check_error(err);
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	struct oci_config config = { 0 };
	if (oci_read(arena, &oci_config_schema, input, &config, NULL, &(struct oci_error){ 0 }) < 0)
		return;
	check_round_trip(arena, &config);

	struct cgroup_hierarchy trees[] = {
		{ "/sys/fs/cgroup/all",
		  "cpu,cpuset,memory,pids,blkio,devices,freezer,hugetlb,net_cls,net_prio,rdma", "" },
		{ "/sys/fs/cgroup", "", "/a/b" },
	};
	const struct cgroup_host layouts[] = { { CGROUP_LAYOUT_V1, { trees, 1 } },
					       { CGROUP_LAYOUT_V2, { trees + 1, 1 } } };
	const struct host host = { .capabilities = UINT64_MAX, .capability_count = 41 };
	for (size_t i = 0; i < 2 * COUNT(layouts); i++) {
		struct plan_request request = {
			.arena = arena,
			.config = &config,
			.host = &host,
			.id = "box",
			.bundle = "/bundle",
			.cgroup_manager = i % 2 ? CGROUP_MANAGER_SYSTEMD : CGROUP_MANAGER_CGROUPFS,
			.cgroups = &layouts[i / 2],
			.problem = i ? note_problem
				     : NULL, /* which goes on past a refusal, to reach every section */
		};
		struct plan plan;
		struct error err = { 0 };
		if (plan_container(&request, &plan, &err) < 0 && !request.problem)
			check_error(&err);
	}
}
