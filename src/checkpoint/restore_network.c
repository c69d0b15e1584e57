#include "checkpoint/restore_network.h"

#include <fcntl.h>
#include <sched.h>

#include "config/namespace/net_devices.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/procfs.h"

/* Moves the runtime into init's network namespace. Returns the namespace to come back to. */
static int visit(const struct launch *init, struct error *err)
{
	scoped_fd home = procfs_follow(init->container->rt->proc, "self/ns/net", O_RDONLY);
	if (home < 0 || setns(init->child.pidfd, CLONE_NEWNET) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot enter the container's network namespace");
	return fd_take(&home);
}

/* Fails too if result, that of the work done on the visit, is negative. */
static int come_back(int home, int result, struct error *err)
{
	if (setns(home, CLONE_NEWNET) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot leave the container's network namespace");
	return result < 0 ? -1 : 0;
}

int restore_network_devices(const struct launch *init, const struct plan *plan, struct error *err)
{
	const struct oci_net_devices *devices = &plan->config->linux_.net_devices;
	if (!namespaces_has(&plan->namespaces, CLONE_NEWNET))
		return 0;
	scoped_fd home = visit(init, err);
	if (home < 0)
		return -1;
	scoped_fd routes = -1;
	if (namespaces_raise_loopback(&plan->namespaces, err) == 0)
		routes = net_devices_open(err);
	if (come_back(home, routes, err) < 0)
		return -1;
	return devices->count ? net_devices_move(init->container->rt->arena, devices, routes, err) : 0;
}

int restore_network_settings(const struct launch *init, const struct plan *plan, struct error *err)
{
	/* The settings of the other namespaces are in the checkpoint. */
	const struct runtime *rt = init->container->rt;
	struct sysctl_plan settings = { 0 };
	for_each(setting, plan->sysctl)
		if (setting->namespace == CLONE_NEWNET)
			list_add(rt->arena, &settings, *setting);
	if (!settings.count)
		return 0;
	scoped_fd home = visit(init, err);
	if (home < 0)
		return -1;
	int result = sysctl_apply(&settings, rt->proc, err);
	return come_back(home, result, err);
}
