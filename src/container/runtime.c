#include "container/runtime.h"

#include <limits.h>
#include <sys/stat.h>

#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

/* Anyone can make names in /tmp, and whoever controls a state folder chooses which hooks we run. */
static int check_private(const struct runtime *rt, const struct stat *st, struct error *err)
{
	if (S_ISDIR(st->st_mode) && st->st_uid == rt->host.uid && !(st->st_mode & (S_IWGRP | S_IWOTH)))
		return 0;
	suggest(err, "set XDG_RUNTIME_DIR, or use --root");
	return fail(err, ERROR_STATE_FOLDER, "the state folder %s is not yours alone", rt->root);
}

int runtime_claim_root(struct runtime *rt, struct error *err)
{
	struct stat st;
	if (!rt->root_is_unclaimed)
		return 0;
	if ((mkdir(rt->root, 0700) < 0 && errno != EEXIST) || lstat(rt->root, &st) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot make the state folder %s", rt->root);
	if (check_private(rt, &st, err) < 0)
		return -1;
	rt->root_is_unclaimed = false;
	return 0;
}

static int use_private_tmp(struct runtime *rt, struct error *err)
{
	struct stat st;
	rt->root = oci_format(rt->arena, "/tmp/cleat-%u", rt->host.uid);
	if (lstat(rt->root, &st) == 0)
		return check_private(rt, &st, err);
	rt->root_is_unclaimed = true;
	return rt->claims_root_later ? 0 : runtime_claim_root(rt, err);
}

/* Engines give each command a different environment, so the choice depends on as little of it as it can. */
static int choose_root(struct runtime *rt, struct error *err)
{
	if (!rt->root || !*rt->root) {
		if (rt->host.rootless && rt->xdg_runtime_dir && *rt->xdg_runtime_dir)
			rt->root = oci_format(rt->arena, "%s/cleat", rt->xdg_runtime_dir);
		else if (rt->host.uid == 0)
			rt->root = "/run/cleat";
		else
			return use_private_tmp(rt, err);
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
	if (proc < 0 || host_probe(proc, &rt->host, err) < 0 || choose_root(rt, err) < 0)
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
