#include "sandbox/why/host_paths.h"

#include <string.h>

#include "config/process/environment.h"
#include "sandbox/locate.h"
#include "sandbox/policy/paths.h"
#include "sandbox/why/secrets.h"
#include "sys/procfs.h"
#include "sys/text/path.h"
#include "sys/text/strings.h"

struct host_paths host_paths_open(struct oci_arena *arena, const struct sandbox_plan *plan, int proc)
{
	struct host_paths host = { arena, plan };
	host.home = policy_home(arena, plan->command.callers_environment, &(struct error){ 0 });
	procfs_read_mounts(arena, proc, "self", "", &host.mounts);
	return host;
}

/* Under an automounter a name can be that of a server, so the command could send it a message through us. */
static bool would_mount(const struct host_paths *host, const char *path)
{
	const struct mount_row *innermost = NULL;
	for_each(mount, host->mounts)
		if (path_below(path, mount->point) &&
		    (!innermost || strlen(mount->point) >= strlen(innermost->point)))
			innermost = mount;
	return !innermost || strcmp(innermost->type, "autofs") == 0 || strcmp(innermost->type, "afs") == 0;
}

bool host_paths_stat(const struct host_paths *host, const char *path, struct stat *st)
{
	return !would_mount(host, path) && stat(path, st) == 0;
}

bool host_paths_has_folder(const struct host_paths *host, const char *path)
{
	struct stat st;
	return host_paths_stat(host, path, &st) && S_ISDIR(st.st_mode);
}

const char *host_paths_in_home(const struct host_paths *host, const char *path)
{
	const char *home = environment_get(&host->plan->command.env, "HOME");
	const char *rest = home && host->home ? path_below(path, path_tidy(host->arena, home)) : NULL;
	return rest && strncmp(rest, "/.", 2) == 0 ? path_from(host->arena, host->home, rest + 1) : NULL;
}

static struct oci_strings split_search(struct oci_arena *arena, const char *search)
{
	return strings_split(arena, search ? search : "", ":");
}

static bool is_in_active_environment(const struct host_paths *host, const char *program)
{
	static const char *const names[] = { "VIRTUAL_ENV", "CONDA_PREFIX" };
	for (size_t i = 0; i < COUNT(names); i++) {
		const char *folder = policy_variable(host->plan->command.callers_environment, names[i]);
		if (folder && path_below(program, path_tidy(host->arena, folder)))
			return true;
	}
	return false;
}

/* Whether the command's own search has come past path, and has not ended at program or one that will do. */
static bool was_searched_in_vain(const struct host_paths *host, const char *path, const char *program)
{
	struct oci_strings folders =
		split_search(host->arena, environment_get(&host->plan->command.env, "PATH"));
	bool was_searched = false;
	for_each(folder, folders) {
		scoped_arena arena = { 0 };
		const char *tried = path_from(&arena, *folder, basename(path));
		struct location place = locate_in_view(&arena, &host->plan->view, tried);
		if (location_exists(&place))
			return was_searched && strcmp(tried, program) != 0 &&
			       is_in_active_environment(host, program);
		was_searched |= strcmp(place.path, path) == 0;
	}
	return was_searched;
}

const char *host_paths_find_program(struct host_paths *host, const char *path)
{
	enum { MOST_SEARCHES = 64 };
	scoped_arena arena = { 0 };
	struct oci_strings folders =
		split_search(&arena, policy_variable(host->plan->command.callers_environment, "PATH"));
	for_each(folder, folders) {
		struct stat st;
		const char *program = path_collapse(&arena, path_from(&arena, *folder, basename(path)));
		if (**folder != '/' || !host_paths_stat(host, program, &st) || !S_ISREG(st.st_mode) ||
		    !(st.st_mode & S_IXUSR))
			continue;
		/* Every sandbox has what is there, and a script looks for many such programs. */
		if (path_below(program, "/usr/bin") || path_below(program, "/bin") ||
		    ++host->searches_of_path > MOST_SEARCHES)
			return NULL;
		return was_searched_in_vain(host, path, program) ? path_tidy(host->arena, program) : NULL;
	}
	return NULL;
}

/* A share gives the command what a link leads to, so both names have to be harmless. */
const char *host_paths_warning(struct host_paths *host, const char *source, bool is_toolchain)
{
	struct oci_arena *arena = host->arena;
	const char *warning = oci_map_get(&host->warnings, source);
	if (warning)
		return *warning ? warning : NULL;
	const char *real = locate_on_host(&(struct locator){ arena }, source).path;
	warning = secrets_warning(arena, host->home, real, is_toolchain);
	if (!warning && strcmp(real, source) != 0)
		warning = secrets_warning(arena, host->home, source, is_toolchain);
	list_add(arena, &host->warnings, { source, warning ? warning : "" });
	return warning;
}

const char *host_paths_warning_for_writes(const struct host_paths *host, const char *source)
{
	static const char *const system_folders[] = { "/usr", "/etc", "/opt", "/boot", "/var" };
	bool is_own = path_below(source, "/var/tmp") || (host->home && path_below(source, host->home));
	for (size_t i = 0; i < COUNT(system_folders); i++)
		if (path_below(source, system_folders[i]) && !is_own)
			return "the command could then change the host's own programs and settings";
	struct oci_strings folders =
		split_search(host->arena, policy_variable(host->plan->command.callers_environment, "PATH"));
	for_each(folder, folders)
		if (path_below(path_tidy(host->arena, *folder), source))
			return "the command could then change programs in your PATH";
	return NULL;
}

/* ~/.local has a bin and a lib too, but beside them the data of every application. */
static bool is_toolchain(const struct host_paths *host, const char *folder)
{
	return !secrets_is_wide(host->home, folder) && strcmp(basename(folder), ".local") != 0 &&
	       host_paths_has_folder(host, path_from(host->arena, folder, "bin"));
}

const char *host_paths_find_toolchain(const struct host_paths *host, const char *path)
{
	static const struct name parts[] = { { "bin" },     { "sbin" },  { "shims" },
					     { "lib" },     { "lib64" }, { "libexec" },
					     { "include" }, { "share" }, { 0 } };
	for (const char *part = path; strchr(part + 1, '/'); part = path_folder(host->arena, part)) {
		const char *folder = path_folder(host->arena, part);
		if (!names_find(parts, basename(part)) || !is_toolchain(host, folder))
			continue;
		/* If there are only programs, their folder is enough. ~/.cargo has a token beside it. */
		for (const struct name *other = parts + 1; other->name; other++)
			if (host_paths_has_folder(host, path_from(host->arena, folder, other->name)))
				return folder;
		return part;
	}
	return NULL;
}
