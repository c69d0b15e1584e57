#include "libocispec/resources.h"

#include "libocispec/schema.h"

static const struct oci_field device_rule_fields[] = {
	{ "allow", OCI_VALUE(struct oci_device_rule, allow), .always = true },
	{ "type", OCI_VALUE(struct oci_device_rule, type) },
	{ "major", OCI_VALUE(struct oci_device_rule, major) },
	{ "minor", OCI_VALUE(struct oci_device_rule, minor) },
	{ "access", OCI_VALUE(struct oci_device_rule, access) },
};
static const struct oci_schema device_rule_schema = OCI_SCHEMA(struct oci_device_rule, device_rule_fields);

static const struct oci_field memory_fields[] = {
	{ "limit", OCI_VALUE(struct oci_memory, limit) },
	{ "reservation", OCI_VALUE(struct oci_memory, reservation) },
	{ "swap", OCI_VALUE(struct oci_memory, swap) },
	{ "kernel", OCI_VALUE(struct oci_memory, kernel) },
	{ "kernelTCP", OCI_VALUE(struct oci_memory, kernel_tcp) },
	{ "swappiness", OCI_VALUE(struct oci_memory, swappiness) },
	{ "disableOOMKiller", OCI_VALUE(struct oci_memory, disable_oom_killer) },
	{ "useHierarchy", OCI_VALUE(struct oci_memory, use_hierarchy) },
	{ "checkBeforeUpdate", OCI_VALUE(struct oci_memory, check_before_update) },
};
static const struct oci_schema memory_schema = OCI_OPTIONAL_SCHEMA(struct oci_memory, memory_fields);

static const struct oci_field cpu_fields[] = {
	{ "shares", OCI_VALUE(struct oci_cpu, shares) },
	{ "quota", OCI_VALUE(struct oci_cpu, quota) },
	{ "burst", OCI_VALUE(struct oci_cpu, burst) },
	{ "period", OCI_VALUE(struct oci_cpu, period) },
	{ "realtimeRuntime", OCI_VALUE(struct oci_cpu, realtime_runtime) },
	{ "realtimePeriod", OCI_VALUE(struct oci_cpu, realtime_period) },
	{ "cpus", OCI_VALUE(struct oci_cpu, cpus) },
	{ "mems", OCI_VALUE(struct oci_cpu, mems) },
	{ "idle", OCI_VALUE(struct oci_cpu, idle) },
};
static const struct oci_schema cpu_schema = OCI_OPTIONAL_SCHEMA(struct oci_cpu, cpu_fields);

static const struct oci_field pids_fields[] = {
	{ "limit", OCI_VALUE(struct oci_pids, limit) },
};
static const struct oci_schema pids_schema = OCI_OPTIONAL_SCHEMA(struct oci_pids, pids_fields);

static const struct oci_field io_weight_fields[] = {
	{ "major", OCI_VALUE(struct oci_io_weight, major), .always = true },
	{ "minor", OCI_VALUE(struct oci_io_weight, minor), .always = true },
	{ "weight", OCI_VALUE(struct oci_io_weight, weight) },
	{ "leafWeight", OCI_VALUE(struct oci_io_weight, leaf_weight) },
};
static const struct oci_schema io_weight_schema = OCI_SCHEMA(struct oci_io_weight, io_weight_fields);

static const struct oci_field io_throttle_fields[] = {
	{ "major", OCI_VALUE(struct oci_io_throttle, major), .always = true },
	{ "minor", OCI_VALUE(struct oci_io_throttle, minor), .always = true },
	{ "rate", OCI_VALUE(struct oci_io_throttle, rate), .always = true },
};
static const struct oci_schema io_throttle_schema = OCI_SCHEMA(struct oci_io_throttle, io_throttle_fields);

static const struct oci_field block_io_fields[] = {
	{ "weight", OCI_VALUE(struct oci_block_io, weight) },
	{ "leafWeight", OCI_VALUE(struct oci_block_io, leaf_weight) },
	{ "weightDevice", OCI_OBJECT_LIST(struct oci_block_io, weight_device, io_weight_schema) },
	{ "throttleReadBpsDevice", OCI_OBJECT_LIST(struct oci_block_io, read_bps, io_throttle_schema) },
	{ "throttleWriteBpsDevice", OCI_OBJECT_LIST(struct oci_block_io, write_bps, io_throttle_schema) },
	{ "throttleReadIOPSDevice", OCI_OBJECT_LIST(struct oci_block_io, read_iops, io_throttle_schema) },
	{ "throttleWriteIOPSDevice", OCI_OBJECT_LIST(struct oci_block_io, write_iops, io_throttle_schema) },
};
static const struct oci_schema block_io_schema = OCI_OPTIONAL_SCHEMA(struct oci_block_io, block_io_fields);

static const struct oci_field hugepage_limit_fields[] = {
	{ "pageSize", OCI_VALUE(struct oci_hugepage_limit, page_size), .required = true },
	{ "limit", OCI_VALUE(struct oci_hugepage_limit, limit), .always = true },
};
static const struct oci_schema hugepage_limit_schema =
	OCI_SCHEMA(struct oci_hugepage_limit, hugepage_limit_fields);

static const struct oci_field net_priority_fields[] = {
	{ "name", OCI_VALUE(struct oci_net_priority, name), .required = true },
	{ "priority", OCI_VALUE(struct oci_net_priority, priority), .always = true },
};
static const struct oci_schema net_priority_schema = OCI_SCHEMA(struct oci_net_priority, net_priority_fields);

static const struct oci_field network_fields[] = {
	{ "classID", OCI_VALUE(struct oci_network, class_id) },
	{ "priorities", OCI_OBJECT_LIST(struct oci_network, priorities, net_priority_schema) },
};
static const struct oci_schema network_schema = OCI_OPTIONAL_SCHEMA(struct oci_network, network_fields);

static const struct oci_field rdma_fields[] = {
	{ "hcaHandles", OCI_VALUE(struct oci_rdma, hca_handles) },
	{ "hcaObjects", OCI_VALUE(struct oci_rdma, hca_objects) },
};
static const struct oci_schema rdma_schema = OCI_SCHEMA(struct oci_rdma, rdma_fields);

static const struct oci_field resources_fields[] = {
	{ "devices", OCI_OBJECT_LIST(struct oci_resources, devices, device_rule_schema) },
	{ "memory", OCI_OBJECT(struct oci_resources, memory, memory_schema) },
	{ "cpu", OCI_OBJECT(struct oci_resources, cpu, cpu_schema) },
	{ "pids", OCI_OBJECT(struct oci_resources, pids, pids_schema) },
	{ "blockIO", OCI_OBJECT(struct oci_resources, block_io, block_io_schema) },
	{ "hugepageLimits", OCI_OBJECT_LIST(struct oci_resources, hugepage_limits, hugepage_limit_schema) },
	{ "network", OCI_OBJECT(struct oci_resources, network, network_schema) },
	{ "rdma", OCI_OBJECT_MAP(struct oci_resources, rdma, rdma_schema) },
	{ "unified", OCI_VALUE(struct oci_resources, unified) },
};
const struct oci_schema oci_resources_schema = OCI_OPTIONAL_SCHEMA(struct oci_resources, resources_fields);
