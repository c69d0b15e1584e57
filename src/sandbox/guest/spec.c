#include "sandbox/guest/spec.h"

#define VALUE(member) OCI_VALUE(struct guest_spec, member)

static const struct oci_field fields[] = {
	{ "commit", VALUE(commit) },
	{ "backend", VALUE(backend) },
	{ "orders", VALUE(orders) },
	{ "passedFds", VALUE(passed_fds) },
	{ "uid", VALUE(uid) },
	{ "gid", VALUE(gid) },
	{ "umask", VALUE(umask) },
	{ "cpus", VALUE(cpus) },
	{ "memory", VALUE(memory) },
	{ "pids", VALUE(pids) },
	{ "scratch", VALUE(scratch) },
	{ "scratchSize", VALUE(scratch_size) },
	{ "covered", VALUE(covered) },
	{ "hostNetwork", VALUE(host_network) },
	{ "hasRelay", VALUE(has_relay) },
	{ "loopbackPorts", VALUE(loopback_ports) },
	{ "published", VALUE(published) },
	{ "hasDoctor", VALUE(has_doctor) },
	{ "settings", VALUE(settings) },
};
const struct oci_schema guest_spec_schema = OCI_SCHEMA(struct guest_spec, fields);
