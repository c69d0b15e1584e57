#include "config/resolve.h"

#include "config/namespace/net_devices.h"
#include "config/rootfs/sources.h"

/* A namespace to join may turn out to be the host's. What must not change the host is then checked again. */
static int resolve_namespaces(struct plan *draft, int proc, struct error *err)
{
	if (namespaces_open(&draft->namespaces, proc, err) < 0)
		return -1;
	if (sysctl_check(&draft->sysctl, &draft->namespaces, err) < 0)
		return -1;
	return net_devices_check(&draft->config->linux_.net_devices, &draft->namespaces, err);
}

int plan_resolve(const struct plan_request *request, int proc, struct plan *draft, struct error *err)
{
	struct planner planner = { request, err };
	rootfs_find_sources(request->arena, &draft->rootfs);
	rootfs_warn_cut_off(&draft->rootfs, request->log);
	if (planner_proceed(&planner, resolve_namespaces(draft, proc, err)))
		planner_proceed(&planner, lsm_prepare(&draft->process.lsm, proc, err));
	return planner.failed ? -1 : 0;
}

void plan_close(const struct plan *plan)
{
	namespaces_close(&plan->namespaces);
}
