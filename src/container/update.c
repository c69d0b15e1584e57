/* Gives a container new limits. */
#include <string.h>

#include "container/container.h"
#include "container/state/hold.h"
#include "container/state/status.h"

static bool same_text(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool same_number(struct oci_i64 a, struct oci_i64 b)
{
	return a.set == b.set && a.value == b.value;
}

static bool is_prefix_of(const struct oci_device_rules *some, const struct oci_device_rules *others)
{
	if (some->count > others->count)
		return false;
	for_each(rule, *some) {
		const struct oci_device_rule *other = &others->items[index_of(rule, *some)];
		if (rule->allow != other->allow || !same_text(rule->type, other->type) ||
		    !same_text(rule->access, other->access) || !same_number(rule->major, other->major) ||
		    !same_number(rule->minor, other->minor))
			return false;
	}
	return true;
}

/*
 * Empties rules if they only repeat the config's, and otherwise records that the rules have changed. Engines
 * send the config's device rules with every update, but without those that they appended last, as for a GPU.
 * To set them anew would revoke those, and whatever a hook has allowed.
 */
static int filter_device_rules(struct container *container, const struct oci_config *config,
			       struct oci_device_rules *rules, struct error *err)
{
	if (!rules->count || container->record.devices_updated)
		return 0;
	const struct oci_device_rules *created = &config->linux_.resources.devices;
	if (is_prefix_of(rules, created)) {
		if (rules->count < created->count)
			log_warning_at(
				container->rt->log, "devices",
				"not changed, as these rules only repeat the first %zu of the config's",
				rules->count);
		rules->count = 0;
		return 0;
	}
	container->record.devices_updated = true;
	return store_save(container, err);
}

int container_update(struct runtime *rt, const char *id, const struct oci_resources *resources,
		     const struct oci_intel_rdt *rdt, struct error *err)
{
	scoped_container container = CONTAINER(rt, id);
	const struct record *record = &container.record;
	enum status status = STATUS_STOPPED;
	if (container_open_live(&container, STORE_LOCK, "update", &status, err) < 0)
		return -1;
	struct oci_config config;
	if (store_load_config(&container, &config, err) < 0)
		return -1;
	struct oci_resources changes = *resources;
	if (filter_device_rules(&container, &config, &changes.devices, err) < 0)
		return -1;
	if (rdt && rdt->set && rdt_update(rt->arena, &record->rdt, rdt, err) < 0)
		return -1;

	struct cgroup_request request = {
		.id = id,
		.config = &config,
		.manager = rt->cgroup_manager,
		.rootless = record->rootless_cgroups,
		.host = &rt->host,
		.log = rt->log,
	};
	/* On cgroup v1, the container may be frozen while its device rules change. */
	int hold = hold_begin(&container);
	int result = cgroup_update(rt->arena, &request, &record->cgroup, &changes, err);
	hold_end(&container, hold);
	return result;
}
