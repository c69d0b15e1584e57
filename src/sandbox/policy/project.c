#include "sandbox/policy/project.h"

#include <string.h>

#include "libocispec/list.h"
#include "sandbox/locate.h"
#include "sandbox/policy/git_guard.h"
#include "sandbox/policy/paths.h"
#include "sys/text/path.h"

struct project {
	struct sandbox_origin origin; /* first, so that a pointer to it is one to the project */
	struct sandbox_value asked;
};

/* The caller wrote none of the project's shares, so a fault in one is blamed on the option. */
static void blame_project(const struct sandbox_origin *origin, struct error *err)
{
	sandbox_blame(&((const struct project *)origin)->asked, err);
}

/* Git takes settings from numbered variables. The rest of the caller's config may hold credentials. */
static void pass_identity(struct oci_arena *arena, const struct git_config *config, struct oci_strings *env)
{
	static const char *const keys[] = { "user.name", "user.email" };
	unsigned count = 0;
	for (size_t i = 0; i < COUNT(keys); i++) {
		const char *value = git_config_get(config, keys[i]);
		if (!value)
			continue;
		list_add(arena, env, oci_format(arena, "GIT_CONFIG_KEY_%u=%s", count, keys[i]));
		list_add(arena, env, oci_format(arena, "GIT_CONFIG_VALUE_%u=%s", count, value));
		count++;
	}
	if (count)
		list_add(arena, env, oci_format(arena, "GIT_CONFIG_COUNT=%u", count));
}

/* A share would take such a path for a source and a destination. */
static int check_colons(struct oci_strings paths, struct error *err)
{
	for_each(path, paths)
		if (strstr(*path, ":/")) {
			suggest(err, "rename the folder whose name ends in a colon");
			return fail(err, ERROR_PATH_UNUSABLE, "cannot share %s", *path);
		}
	return 0;
}

static int check_narrow(const char *folder, const char *home, struct error *err)
{
	if (!path_below(home, folder))
		return 0;
	suggest(err, "change to a project's folder, or add --project=false");
	return fail(err, ERROR_UNSAFE, "sharing %s would give away the whole home folder", folder);
}

static int share_layout(const struct git *git, const struct git_layout *layout,
			struct sandbox_settings *settings, struct error *err)
{
	list_add(git->arena, &settings->rw, layout->top);
	if (layout->common && !path_below(layout->common, layout->top))
		list_add(git->arena, &settings->rw, layout->common);
	for_each(folder, settings->rw)
		if (check_narrow(*folder, git->home, err) < 0)
			return -1;
	if (git_guard(git, layout, &settings->ro, err) < 0)
		return -1;
	if (check_colons(settings->rw, err) < 0)
		return -1;
	return check_colons(settings->ro, err);
}

static int describe(struct oci_arena *arena, const char *const *environment,
		    struct sandbox_settings *settings, struct error *err)
{
	struct locator locator = { arena };
	const char *here = locator_here(&locator);
	if (!here)
		return fail(err, ERROR_PATH_UNUSABLE, "the current folder has been removed");
	const char *home = policy_home(arena, environment, err);
	if (!home)
		return -1;
	home = locate_on_host(&locator, home).path;

	struct git git = git_find(arena, environment, home);
	struct git_layout layout;
	if (git_layout_find(&git, here, &layout, err) < 0)
		return -1;
	pass_identity(arena, &layout.config, &settings->env);
	return share_layout(&git, &layout, settings, err);
}

int project_expand(struct oci_arena *arena, const char *const *environment, struct sandbox_choices *choices,
		   struct error *err)
{
	struct sandbox_value asked = sandbox_chosen(choices->project);
	if (!asked.number)
		return 0;
	struct project *project = oci_new(arena, struct project, 1);
	*project = (struct project){ .origin = { .only_guards = true, .reword = blame_project },
				     .asked = asked };
	if (describe(arena, environment, &project->origin.settings, err) < 0)
		return sandbox_blame(&asked, err);

	struct sandbox_origins origins = { 0 };
	for_each(origin, choices->origins) {
		if (*origin == asked.origin)
			list_add(arena, &origins, &project->origin);
		list_add(arena, &origins, *origin);
	}
	return sandbox_choose(arena, origins, choices, err);
}
