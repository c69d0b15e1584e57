/* The `linux.resources` section of config.json, which is also the document that `update` reads. */
#pragma once

#include "libocispec/types.h"

struct oci_device_rule {
	bool allow;
	const char *type;
	struct oci_i64 major, minor;
	const char *access;
};

struct oci_memory {
	bool set;
	struct oci_i64 limit, reservation, swap, kernel, kernel_tcp;
	struct oci_u64 swappiness;
	struct oci_bool disable_oom_killer, use_hierarchy, check_before_update;
};

struct oci_cpu {
	bool set;
	struct oci_u64 shares, period, burst, realtime_period;
	struct oci_i64 quota, realtime_runtime, idle;
	const char *cpus, *mems;
};

struct oci_pids {
	bool set;
	struct oci_i64 limit;
};

struct oci_io_weight {
	int64_t major, minor;
	struct oci_u16 weight, leaf_weight;
};

struct oci_io_throttle {
	int64_t major, minor;
	uint64_t rate;
};
struct oci_io_throttles OCI_LIST(struct oci_io_throttle);

struct oci_block_io {
	bool set;
	struct oci_u16 weight, leaf_weight;
	struct OCI_LIST(struct oci_io_weight) weight_device;
	struct oci_io_throttles read_bps, write_bps, read_iops, write_iops;
};

struct oci_hugepage_limit {
	const char *page_size;
	uint64_t limit;
};

struct oci_net_priority {
	const char *name;
	uint32_t priority;
};

struct oci_network {
	bool set;
	struct oci_u32 class_id;
	struct OCI_LIST(struct oci_net_priority) priorities;
};

struct oci_rdma {
	const char *key;
	struct oci_u32 hca_handles, hca_objects;
};

struct oci_device_rules OCI_LIST(struct oci_device_rule);

struct oci_resources {
	bool set;
	struct oci_device_rules devices;
	struct oci_memory memory;
	struct oci_cpu cpu;
	struct oci_pids pids;
	struct oci_block_io block_io;
	struct OCI_LIST(struct oci_hugepage_limit) hugepage_limits;
	struct oci_network network;
	struct OCI_LIST(struct oci_rdma) rdma;
	struct oci_map unified;
};

extern const struct oci_schema oci_resources_schema;
