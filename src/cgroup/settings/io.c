/* Engines send 0 for a weight that they leave alone, so 0 counts as not set. */
#include "cgroup/settings/io.h"

#include <inttypes.h>

#include "sys/text/names.h"

enum { LEAST_WEIGHT = 10, MOST_WEIGHT = 1000 };

uint64_t cgroup_limits_io_weight(uint64_t weight)
{
	if (weight < LEAST_WEIGHT)
		return 1;
	return 1 + (weight - LEAST_WEIGHT) * 9999 / (MOST_WEIGHT - LEAST_WEIGHT);
}

/* Returns "MAJOR:MINOR ", with which the kernel's per-device lines start, or null. */
static const char *device_prefix(struct oci_arena *arena, const char *field, int64_t major, int64_t minor,
				 struct error *err)
{
	/* The kernel would cut larger numbers down to those of another device. */
	if (major >= 0 && major < 1 << 12 && minor >= 0 && minor < 1 << 20)
		return oci_format(arena, "%" PRId64 ":%" PRId64 " ", major, minor);
	error_set(err, ERROR_INVALID_VALUE, 0, FIELD(RESOURCES "%s", field),
		  "%" PRId64 ":%" PRId64 " is not a device number", major, minor);
	return NULL;
}

/* object is the field that holds the weights. device is from device_prefix, or empty for all devices. */
static int convert_weights(struct cgroup_limits *limits, const char *object, const char *device,
			   uint16_t weight, uint16_t leaf_weight, struct error *err)
{
	struct oci_arena *arena = limits->arena;
	bool v2 = cgroup_limits_on_v2(limits, "blkio");
	if (leaf_weight && v2) {
		cgroup_limits_skip_on_v2(limits, oci_format(arena, "%s.leafWeight", object));
	} else if (leaf_weight) {
		suggest(err, "remove the field");
		return fail_at(err, ERROR_UNSUPPORTED, FIELD(RESOURCES "%s.leafWeight", object),
			       "Linux has dropped the CFQ scheduler");
	}
	if (!weight)
		return 0;
	const char *field = oci_format(arena, "%s.weight", object);
	/* Less than LEAST_WEIGHT is accepted, because the scale of the bfq scheduler starts at 1. */
	if (weight > MOST_WEIGHT)
		return fail_at(err, ERROR_INVALID_VALUE, FIELD(RESOURCES "%s", field), "expected 1 to %d",
			       MOST_WEIGHT);

	const char *value = oci_format(arena, "%s%u", device, weight);
	struct cgroup_setting *setting = NULL;
	if (v2) {
		setting = cgroup_limits_add(limits, field, "io.bfq.weight", value);
		setting->advisory = *device != '\0'; /* Few disks are set up to take a weight. */
		setting->fallback_file = "io.weight";
		setting->fallback_value =
			oci_format(arena, "%s%" PRIu64, device, cgroup_limits_io_weight(weight));
	} else {
		setting = cgroup_limits_add(limits, field,
					    *device ? "blkio.bfq.weight_device" : "blkio.bfq.weight", value);
		setting->fallback_file = *device ? "blkio.weight_device" : "blkio.weight";
		setting->fallback_value = value;
	}
	setting->remedy = "name a whole disk that uses the bfq scheduler";
	return 0;
}

static int convert_throttles(struct cgroup_limits *limits, const struct oci_block_io *io, struct error *err)
{
	const struct {
		const struct oci_io_throttles *list;
		const char *name, *v1_file, *v2_key;
	} kinds[] = {
		{ &io->read_bps, "throttleReadBpsDevice", "blkio.throttle.read_bps_device", "rbps" },
		{ &io->write_bps, "throttleWriteBpsDevice", "blkio.throttle.write_bps_device", "wbps" },
		{ &io->read_iops, "throttleReadIOPSDevice", "blkio.throttle.read_iops_device", "riops" },
		{ &io->write_iops, "throttleWriteIOPSDevice", "blkio.throttle.write_iops_device", "wiops" },
	};
	struct oci_arena *arena = limits->arena;
	bool v2 = cgroup_limits_on_v2(limits, "blkio");
	for (size_t i = 0; i < COUNT(kinds); i++) {
		for_each(throttle, *kinds[i].list) {
			const char *field = oci_format(arena, "blockIO.%s[%zu]", kinds[i].name,
						       index_of(throttle, *kinds[i].list));
			const char *device =
				device_prefix(arena, field, throttle->major, throttle->minor, err);
			if (!device)
				return -1;
			/* A rate of 0 means no limit. v1 takes it as it is, and v2 spells it "max". */
			const char *rate =
				v2 && !throttle->rate ? "max" : cgroup_limits_decimal(limits, throttle->rate);
			const char *line = v2 ? oci_format(arena, "%s%s=%s", device, kinds[i].v2_key, rate)
					      : oci_format(arena, "%s%s", device, rate);
			cgroup_limits_add(limits, field, v2 ? "io.max" : kinds[i].v1_file, line)->remedy =
				"name a whole disk, as `lsblk -d` lists them";
		}
	}
	return 0;
}

int cgroup_limits_io(struct cgroup_limits *limits, const struct oci_block_io *io, struct error *err)
{
	if (convert_weights(limits, "blockIO", "", io->weight.value, io->leaf_weight.value, err) < 0)
		return -1;
	for_each(entry, io->weight_device) {
		const char *field = oci_format(limits->arena, "blockIO.weightDevice[%zu]",
					       index_of(entry, io->weight_device));
		if (!entry->weight.set && !entry->leaf_weight.set)
			return fail_at(err, ERROR_MISSING_VALUE, FIELD(RESOURCES "%s", field),
				       "needs a weight");
		const char *device = device_prefix(limits->arena, field, entry->major, entry->minor, err);
		if (!device)
			return -1;
		if (convert_weights(limits, field, device, entry->weight.value, entry->leaf_weight.value,
				    err) < 0)
			return -1;
	}
	return convert_throttles(limits, io, err);
}
