#include "cgroup/settings/settings.h"

#include <inttypes.h>
#include <string.h>

#include "cgroup/fs/text.h"
#include "cgroup/settings/cpu.h"
#include "cgroup/settings/io.h"
#include "cgroup/settings/memory.h"
#include "sys/text/number.h"
#include "sys/text/strings.h"

/* Before version 1.3 of the specification, engines sent 0 for "no limit". */
static bool pids_zero_is_limit(const char *version)
{
	uint64_t major = 0;
	uint64_t minor = 0;
	if (!version || !number_scan(&version, UINT32_MAX, &major) || *version != '.')
		return false;
	version++;
	if (!number_scan(&version, UINT32_MAX, &minor))
		return false;
	return major > 1 || (major == 1 && minor >= 3);
}

static void convert_pids(struct cgroup_limits *limits, const struct oci_pids *pids)
{
	if (!pids->limit.set)
		return;
	int64_t max = pids->limit.value;
	if (max == 0 && pids_zero_is_limit(limits->oci_version)) {
		/*
		 * systemd refuses 0. The first process counts, so a limit of 1 allows no more than 0 would.
		 */
		max = 1;
		log_warning_at(
			limits->log, RESOURCES "pids.limit",
			"since ociVersion 1.3, 0 lets the container start no second process or thread; -1 means no limit");
	} else if (max == 0) {
		max = -1;
	}
	cgroup_limits_add_max(limits, "pids.limit", "pids.max", max)->remedy = "use at most 4194304, or -1";
}

static bool is_page_size(const char *text)
{
	uint64_t number = 0;
	return text && number_scan(&text, UINT32_MAX, &number) && *text && strchr("KMG", *text) &&
	       strcmp(text + 1, "B") == 0;
}

static int convert_hugepages(struct cgroup_limits *limits, const struct oci_resources *resources,
			     struct error *err)
{
	struct oci_arena *arena = limits->arena;
	const char *suffix = cgroup_limits_on_v2(limits, "hugetlb") ? "max" : "limit_in_bytes";
	for_each(pages, resources->hugepage_limits) {
		const char *field =
			oci_format(arena, "hugepageLimits[%zu]", index_of(pages, resources->hugepage_limits));
		if (!is_page_size(pages->page_size))
			return fail_at(err, ERROR_INVALID_VALUE, FIELD(RESOURCES "%s.pageSize", field),
				       "expected a size such as 2MB or 1GB");
		const char *value = cgroup_limits_decimal(limits, pages->limit);
		const char *used = oci_format(arena, "hugetlb.%s.%s", pages->page_size, suffix);
		const char *reserved = oci_format(arena, "hugetlb.%s.rsvd.%s", pages->page_size, suffix);
		cgroup_limits_add(limits, field, used, value);
		cgroup_limits_add(limits, field, reserved, value)->need = CGROUP_NEED_NEVER;
	}
	return 0;
}

/* The kernel splits these lines at white space, and knows no quoting. */
static bool is_one_word(const char *text)
{
	return text && *text && !strpbrk(text, " \t\n\v\f\r");
}

static int convert_network(struct cgroup_limits *limits, const struct oci_network *network, struct error *err)
{
	if (network->class_id.value) {
		/* Firewall rules may find the container's packets by this number, so it is never skipped. */
		if (cgroup_limits_on_v2(limits, "net_cls"))
			return cgroup_limits_refuse_on_v2("network.classID", err);
		cgroup_limits_add_number(limits, "network.classID", "net_cls.classid",
					 network->class_id.value);
	}
	for_each(entry, network->priorities) {
		const char *field = oci_format(limits->arena, "network.priorities[%zu]",
					       index_of(entry, network->priorities));
		if (!is_one_word(entry->name))
			return fail_at(err, ERROR_INVALID_VALUE, FIELD(RESOURCES "%s.name", field),
				       "expected the name of an interface");
		if (cgroup_limits_on_v2(limits, "net_prio")) {
			cgroup_limits_skip_on_v2(limits, field);
			continue;
		}
		const char *line = oci_format(limits->arena, "%s %" PRIu32, entry->name, entry->priority);
		cgroup_limits_add(limits, field, "net_prio.ifpriomap", line)->remedy =
			"name an interface of the host's first network namespace";
	}
	return 0;
}

static int convert_rdma(struct cgroup_limits *limits, const struct oci_resources *resources,
			struct error *err)
{
	struct oci_arena *arena = limits->arena;
	for_each(device, resources->rdma) {
		if (!is_one_word(device->key))
			return fail_at(err, ERROR_INVALID_VALUE, RESOURCES "rdma",
				       "\"%s\" is not the name of a device", device->key);
		const char *field = oci_format(arena, "rdma.%s", device->key);
		if (!device->hca_handles.set && !device->hca_objects.set)
			return fail_at(err, ERROR_MISSING_VALUE, FIELD(RESOURCES "%s", field),
				       "needs hcaHandles or hcaObjects");
		const char *line = device->key;
		if (device->hca_handles.set)
			line = oci_format(arena, "%s hca_handle=%" PRIu32, line, device->hca_handles.value);
		if (device->hca_objects.set)
			line = oci_format(arena, "%s hca_object=%" PRIu32, line, device->hca_objects.value);
		cgroup_limits_add(limits, field, "rdma.max", line)->remedy =
			"name a device in /sys/class/infiniband";
	}
	return 0;
}

static bool acts_on_processes(const struct oci_pair *pair)
{
	if (strcmp(pair->key, "cgroup.freeze") == 0)
		return strcmp(pair->value, "0") != 0;
	return cgroup_text_has("cgroup.procs cgroup.threads cgroup.kill", pair->key, strlen(pair->key));
}

static int check_unified(const struct cgroup_limits *limits, const struct oci_pair *pair, struct error *err)
{
	const char *key = pair->key;
	const char *dot = strchr(key, '.');
	if (!dot || dot == key || !dot[1] || strchr(key, '/') || !is_one_word(key))
		return fail_at(err, ERROR_INVALID_VALUE, RESOURCES "unified",
			       "\"%s\" is not a file name such as memory.high", key);
	if (acts_on_processes(pair))
		return fail_at(err, ERROR_UNSAFE, FIELD(RESOURCES "unified.%s", key),
			       "acts on processes, and is not a setting");

	const char *controller = strncmp(key, "io.", 3) == 0 ? "blkio" : key;
	if (limits->dirs->count && !cgroup_limits_on_v2(limits, controller)) {
		suggest(err, "use the other fields of linux.resources, or boot with cgroup v2");
		return fail_at(err, ERROR_NO_CGROUP, FIELD(RESOURCES "unified.%s", key),
			       "needs cgroup v2, and this host uses v1 for it");
	}
	return 0;
}

static int convert_unified(struct cgroup_limits *limits, const struct oci_map *unified, struct error *err)
{
	for_each(pair, *unified) {
		if (check_unified(limits, pair, err) < 0)
			return -1;
		const char *field = oci_format(limits->arena, "unified.%s", pair->key);
		/* The kernel takes one line from each write, and does not see a write of nothing. */
		struct oci_strings lines = strings_split(limits->arena, pair->value, "\r\n");
		if (!lines.count)
			cgroup_limits_add(limits, field, pair->key, "\n");
		for_each(line, lines)
			cgroup_limits_add(limits, field, pair->key, *line)->paired = lines.count == 1;
	}
	return 0;
}

int cgroup_limits_convert(struct cgroup_limits *limits, const struct oci_resources *resources,
			  struct error *err)
{
	convert_pids(limits, &resources->pids);
	if (cgroup_limits_memory(limits, &resources->memory, err) < 0)
		return -1;
	if (cgroup_limits_cpu(limits, &resources->cpu, err) < 0)
		return -1;
	if (cgroup_limits_io(limits, &resources->block_io, err) < 0)
		return -1;
	if (convert_hugepages(limits, resources, err) < 0)
		return -1;
	if (convert_network(limits, &resources->network, err) < 0)
		return -1;
	if (convert_rdma(limits, resources, err) < 0)
		return -1;
	/* unified comes last, so that it wins over a field for the same file. */
	return convert_unified(limits, &resources->unified, err);
}
