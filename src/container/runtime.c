#include "container/runtime.h"

#include <limits.h>

#include "container/tmp_root.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

int runtime_claim_root(struct runtime *rt, struct error *err)
{
	if (rt->root_is_unclaimed && tmp_root_make(rt->arena, &rt->host, &rt->root, err) < 0)
		return -1;
	rt->root_is_unclaimed = false;
	return 0;
}

static int use_private_tmp(struct runtime *rt, int proc, struct error *err)
{
	int state = tmp_root_find(rt->arena, proc, &rt->host, &rt->root, err);
	if (state < 0)
		return -1;
	rt->root_is_in_tmp = true;
	rt->root_is_unclaimed = state != TMP_ROOT_FOUND;
	/* A spare is made at once, as its name is not known before. */
	return state == TMP_ROOT_FREE && rt->claims_root_later ? 0 : runtime_claim_root(rt, err);
}

/* Engines give each command a different environment, so the choice depends on as little of it as it can. */
static int choose_root(struct runtime *rt, int proc, struct error *err)
{
	if (!rt->root || !*rt->root) {
		if (rt->host.rootless && rt->xdg_runtime_dir && *rt->xdg_runtime_dir)
			rt->root = oci_format(rt->arena, "%s/cleat", rt->xdg_runtime_dir);
		else if (rt->host.uid == 0)
			rt->root = "/run/cleat";
		else
			return use_private_tmp(rt, proc, err);
	}
	char here[PATH_MAX] = "";
	if (*rt->root != '/' && !getcwd(here, sizeof(here)))
		return fail_errno(err, ERROR_SYSTEM, "cannot find the current folder");
	rt->root = path_from(rt->arena, here, rt->root);
	return 0;
}

int runtime_open(struct runtime *rt, struct error *err)
{
	scoped_fd proc = procfs_open_root(err);
	rt->proc = -1;
	if (proc < 0 || host_probe(proc, &rt->host, err) < 0 || choose_root(rt, proc, err) < 0)
		return -1;
	rt->proc = fd_take(&proc);
	return 0;
}

void runtime_close(struct runtime *rt)
{
	fd_drop(&rt->proc);
}

bool runtime_is_rootless(const struct runtime *rt)
{
	return rt->rootless == ROOTLESS_AUTO ? rt->host.rootless : rt->rootless == ROOTLESS_YES;
}
