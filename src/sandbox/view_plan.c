#include "sandbox/view_plan.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libocispec/list.h"
#include "sys/text/path.h"

static const char *const system_paths[] = {
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc/localtime", NULL,
};

/* Links among these lead to places that the sandbox lacks, such as /run, so they are followed. */
static const char *const etc_paths[] = {
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/hosts", NULL,
};
static const char *const network_paths[] = {
	"/etc/resolv.conf",      "/etc/services",        "/etc/protocols",       "/etc/ssl/certs",
	"/etc/ssl/cert.pem",     "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust",    "/etc/pki/tls/certs",
	"/etc/pki/tls/cert.pem", "/etc/ca-certificates", "/etc/crypto-policies", NULL,
};

struct builder {
	struct oci_arena *arena;
	struct view *view;
	const char *here; /* the caller's folder, or null if it is gone */
	struct error *err;
};

/* A later bind replaces one with its destination. Sorting by length puts each after those that it lies in. */
static void add_bind(struct builder *builder, struct view_bind bind)
{
	struct view *view = builder->view;
	for_each(other, view->binds)
		if (strcmp(other->destination, bind.destination) == 0) {
			*other = bind;
			return;
		}
	size_t at = view->binds.count;
	list_add(builder->arena, &view->binds, bind);
	struct view_bind *binds = view->binds.items;
	for (; at && strlen(binds[at - 1].destination) > strlen(bind.destination); at--)
		binds[at] = binds[at - 1];
	binds[at] = bind;
	view->binds.items = binds;
}

static void add_mask(struct builder *builder, const char *path)
{
	struct oci_strings *masks = &builder->view->masks;
	for_each(other, *masks)
		if (path_below(path, *other))
			return;
	list_add(builder->arena, masks, path);
}

/* The bind that a path of the sandbox lies in, or null. */
static const struct view_bind *bind_holding(const struct view *view, const char *path)
{
	const struct view_bind *innermost = NULL;
	for_each(bind, view->binds)
		if (path_below(path, bind->destination))
			innermost = bind;
	return innermost;
}

static const char *host_path(struct oci_arena *arena, const struct view_bind *bind, const char *path)
{
	return path_tidy(arena,
			 oci_format(arena, "%s/%s", bind->source, path_below(path, bind->destination)));
}

/* Where the bind shows a real path of the host, or null. */
static const char *shown_at(const struct builder *builder, const struct view_bind *bind, const char *real)
{
	const char *rest = path_below(real, bind->source);
	if (!rest)
		return NULL;
	const char *path =
		path_tidy(builder->arena, oci_format(builder->arena, "%s/%s", bind->destination, rest));
	return bind_holding(builder->view, path) == bind ? path : NULL;
}

static const char *real_path(struct oci_arena *arena, const char *path)
{
	char real[PATH_MAX];
	return realpath(path, real) ? oci_copy(arena, real, strlen(real)) : NULL;
}

/* The host's real path for it. Null with errno set. */
static const char *find_given(const struct builder *builder, const struct sandbox_settings *from,
			      const char *given)
{
	if (from->folder && *given)
		given = path_from(builder->arena, from->folder, given);
	return real_path(builder->arena, given);
}

/* Absolute and tidy, with ".." taken as a shell's cd takes it. Null with errno set. */
static const char *absolute_path(const struct builder *builder, const struct sandbox_settings *from,
				 const char *given)
{
	const char *start = from->folder ? from->folder : builder->here;
	if (!*given || (*given != '/' && !start)) {
		errno = ENOENT;
		return NULL;
	}
	return path_collapse(builder->arena, path_from(builder->arena, start, given));
}

static int add_given(struct builder *builder, const struct sandbox_settings *from, const char *text,
		     bool writable)
{
	const char *flag = writable ? "--rw" : "--ro";
	const char *colon = NULL;
	for (const char *next = text; (next = strstr(next, ":/")); next++)
		colon = next;
	const char *given = colon ? oci_copy(builder->arena, text, (size_t)(colon - text)) : text;
	if (colon && strchr(colon + 1, ':')) {
		suggest(builder->err, "there are no mount options: choose between --ro and --rw");
		return fail_at(builder->err, ERROR_INVALID_VALUE, flag,
			       "the destination in \"%s\" may not hold a colon", text);
	}

	struct stat st;
	struct view_bind bind = { .source = find_given(builder, from, given), .writable = writable };
	if (!bind.source || stat(bind.source, &st) < 0 ||
	    !(bind.destination = absolute_path(builder, from, colon ? colon + 1 : given))) {
		if (strchr(given, ':'))
			suggest(builder->err, "in SRC:DEST, DEST must be an absolute path");
		else if (*given == '~')
			suggest(builder->err, "write the home folder out: only a shell expands ~");
		return fail_errno_at(builder->err, ERROR_PATH_UNUSABLE, flag, "cannot find \"%s\"", given);
	}
	if (strcmp(bind.destination, "/") == 0) {
		suggest(builder->err, "use --rootfs, or give a destination: %s %s:/host", flag, given);
		return fail_at(builder->err, ERROR_UNSAFE, flag, "cannot replace the sandbox's root");
	}
	mode_t open_to_all = S_ISDIR(st.st_mode) || st.st_mode & S_IXUSR ? S_IROTH | S_IXOTH : S_IROTH;
	bind.as_caller = writable || (st.st_mode & open_to_all) != open_to_all;
	add_bind(builder, bind);
	return 0;
}

/* For one destination, read-only wins over writable. */
static int add_all_given(struct builder *builder, const struct sandbox_settings *from)
{
	for_each(text, from->rw)
		if (add_given(builder, from, *text, true) < 0)
			return -1;
	for_each(text, from->ro)
		if (add_given(builder, from, *text, false) < 0)
			return -1;
	return 0;
}

/* What the caller has asked for goes before a default. */
static void add_default(struct builder *builder, const char *source, const char *destination, bool keeps_link)
{
	struct stat st;
	if (!bind_holding(builder->view, destination) && (keeps_link ? lstat : stat)(source, &st) == 0)
		add_bind(builder, (struct view_bind){ source, destination, .keeps_link = keeps_link });
}

static void add_defaults(struct builder *builder, const char *const *paths, bool keeps_links)
{
	for (; *paths; paths++)
		add_default(builder, *paths, *paths, keeps_links);
}

/* Entry by entry onto the sandbox's own root, so that no mount point is ever made in the folder. */
static int add_rootfs(struct builder *builder, const struct sandbox_settings *from)
{
	const char *root = find_given(builder, from, from->rootfs);
	struct dirent **entries = NULL;
	int count = root ? scandir(root, &entries, NULL, alphasort) : -1;
	if (count < 0)
		return fail_errno_at(builder->err, ERROR_PATH_UNUSABLE, "--rootfs", "cannot list \"%s\"",
				     from->rootfs);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		if (path_is_name(name) && strcmp(name, "proc") != 0 && strcmp(name, "sys") != 0 &&
		    strcmp(name, "dev") != 0 && strcmp(name, "tmp") != 0)
			add_default(builder, path_from(builder->arena, root, name),
				    path_tidy(builder->arena, name), true);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

/* Wherever it shows. */
static void hide_host_path(struct builder *builder, const char *real)
{
	for_each(bind, builder->view->binds) {
		const char *path =
			path_below(bind->source, real) ? bind->destination : shown_at(builder, bind, real);
		if (path)
			add_mask(builder, path);
	}
}

/* The path may be the host's or the sandbox's. Both are hidden. */
static int add_denied(struct builder *builder, const struct sandbox_settings *from, const char *given)
{
	const char *path = absolute_path(builder, from, given);
	const struct view_bind *bind = path ? bind_holding(builder->view, path) : NULL;
	const char *inside = bind ? real_path(builder->arena, host_path(builder->arena, bind, path)) : NULL;
	const char *outside = find_given(builder, from, given);
	if (!path || (!inside && !outside)) {
		suggest(builder->err, "only what exists can be hidden: check the name, or create it first");
		return fail_errno_at(builder->err, ERROR_PATH_UNUSABLE, "--deny", "cannot find \"%s\"",
				     given);
	}
	if (strcmp(path, "/") == 0)
		return fail_at(builder->err, ERROR_UNSAFE, "--deny", "cannot hide the sandbox's root");
	add_mask(builder, path);
	if (inside)
		hide_host_path(builder, inside);
	if (outside)
		hide_host_path(builder, outside);
	return 0;
}

static int add_all_denied(struct builder *builder, const struct sandbox_settings *from)
{
	for_each(path, from->deny)
		if (add_denied(builder, from, *path) < 0)
			return -1;
	return 0;
}

/*
 * Renaming a folder would take the mounts below it along, and free the name on the host for a forgery. A
 * mount point cannot be renamed, so each writable folder on the way becomes one.
 */
static void pin_way_to(struct builder *builder, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		const char *folder = oci_copy(builder->arena, path, (size_t)(slash - path));
		const struct view_bind *bind = bind_holding(builder->view, folder);
		if (!bind || !bind->writable || strcmp(bind->destination, folder) == 0)
			continue;
		struct stat st;
		struct view_bind pin = *bind;
		pin.source = host_path(builder->arena, bind, folder);
		pin.destination = folder;
		if (lstat(pin.source, &st) < 0 || !S_ISDIR(st.st_mode))
			return;
		add_bind(builder, pin);
	}
}

static void pin_all(struct builder *builder)
{
	struct view *view = builder->view;
	struct oci_strings places = { oci_new(builder->arena, const char *, view->binds.count), 0 };
	for_each(bind, view->binds)
		places.items[places.count++] = bind->destination;
	for_each(path, places)
		pin_way_to(builder, *path);
	for_each(path, view->masks)
		pin_way_to(builder, *path);
}

/* The runtime would make a missing folder, which would turn a slip into an empty one. */
static bool has_folder(const struct builder *builder, const char *path)
{
	for_each(bind, builder->view->binds)
		if (path_below(bind->destination, path) && strcmp(bind->destination, path) != 0)
			return true;
	const struct view_bind *bind = bind_holding(builder->view, path);
	if (bind)
		return access(host_path(builder->arena, bind, path), F_OK) == 0;
	return path_below(path, "/tmp") || path_below(path, "/dev") || path_below(path, "/proc");
}

/* Where a real path of the host shows, or null. */
static const char *first_shown(const struct builder *builder, const char *real)
{
	for_each(bind, builder->view->binds) {
		const char *path = real ? shown_at(builder, bind, real) : NULL;
		if (path)
			return path;
	}
	return NULL;
}

/* An absolute path is the sandbox's. A relative one is the host's, wherever that is shared. */
static int choose_cwd(struct builder *builder, const struct sandbox_settings *from)
{
	struct view *view = builder->view;
	const char *given = from->cwd;
	if (!given)
		return 0;
	const char *real = find_given(builder, from, given);
	const char *shown = first_shown(builder, real);
	view->cwd = absolute_path(builder, from, given);
	if (shown && view->cwd && *given != '/' && !bind_holding(view, view->cwd))
		view->cwd = shown;
	if (view->cwd && has_folder(builder, view->cwd))
		return 0;
	if (shown)
		suggest(builder->err, "it is shared as \"%s\"", shown);
	else
		suggest(builder->err,
			real ? "share it with --ro or --rw" : "check the name, or create it first");
	return fail_at(builder->err, ERROR_PATH_UNUSABLE, "--cwd", "the sandbox has no folder \"%s\"", given);
}

int view_build(struct oci_arena *arena, const struct sandbox_settings *settings, bool host_network,
	       struct oci_strings reserved, struct view *view, struct error *err)
{
	char here[PATH_MAX];
	struct builder builder = { arena, view, getcwd(here, sizeof(here)), err };
	*view = (struct view){ 0 };
	const struct sandbox_settings none = { 0 };
	const struct sandbox_settings *policy = settings->policy ? settings->policy : &none;
	/* For one destination, flags win over the policy. */
	if (add_all_given(&builder, policy) < 0 || add_all_given(&builder, settings) < 0)
		return -1;
	view->cwd = first_shown(&builder, builder.here);
	if (!view->cwd)
		view->cwd = "/tmp";

	if (settings->rootfs || policy->rootfs) {
		if (add_rootfs(&builder, settings->rootfs ? settings : policy) < 0)
			return -1;
	} else {
		add_defaults(&builder, system_paths, true);
		add_defaults(&builder, etc_paths, false);
		if (host_network)
			add_defaults(&builder, network_paths, false);
	}

	/* It names the keys of the caller's user. */
	add_mask(&builder, "/proc/keys");
	for_each(path, reserved)
		hide_host_path(&builder, *path);
	if (add_all_denied(&builder, policy) < 0 || add_all_denied(&builder, settings) < 0)
		return -1;
	pin_all(&builder);
	return choose_cwd(&builder, settings->cwd ? settings : policy);
}
