#include "sandbox/view/settings.h"

#include <dirent.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/text/path.h"
#include "sys/text/strings.h"

/*
 * An entry of /etc that a sandbox gets. Each path that the host has costs a mount at every start, so a row
 * needs a program that fails without it. Where an administrator may keep a password in a folder, the row
 * names the harmless parts. That leaves out Maven's settings.xml, R's Renviron.site and ssl/private.
 */
struct setting {
	const char *name;    /* a final star stands for any ending; the first row that fits counts */
	const char *parts;   /* the paths below it that are shared, or null for all of it */
	const char *secrets; /* patterns for the paths below it that are hidden, or null */
	bool keeps_link; /* programs read the link itself, or it leads to the sandbox's own /usr or /proc */
};

static const struct setting settings[] = {
	/* the system and the C library */
	{ "alternatives" },
	{ "ld-musl-*" },
	{ "ld.so.cache" },
	{ "localtime", .keeps_link = true },
	{ "mtab", .keeps_link = true },
	{ "os-release", .keeps_link = true },
	{ "protocols" },
	{ "services" },
	{ "terminfo" },
	/* OpenSSL */
	{ "crypto-policies" },
	{ "pki", "tls/openssl.cnf tls/openssl.d" },
	{ "ssl", "openssl.cnf" },
	/* Java. Fedora has a folder for each version below /etc/java, and the others have it in /etc. */
	{ "java", .secrets = "*/conf/management */*/conf/management */*/lib/management" },
	{ "java*", .secrets = "management" },
	{ "m2.conf" },
	{ "maven", "m2.conf logging" },
	/* other languages */
	{ "R", "Makeconf Renviron ldpaths repositories" },
	{ "clang*" },
	{ "fpc.cfg" },
	{ "gnucobol" },
	{ "mono", "config 4.5/machine.config" },
	/* manuals, fonts and typesetting */
	{ "ImageMagick-*" },
	{ "fonts" },
	{ "groff" },
	{ "man.conf" },
	{ "man_db.conf" },
	{ "manpath.config" },
	{ "texmf" },
};

static const char package_data[] = "/var/cache/man /var/lib/ghc /var/lib/texmf";

static const char certificates[] = "/etc/ssl/certs /etc/ssl/cert.pem /etc/pki/ca-trust /etc/pki/java/cacerts "
				   "/etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/ca-certificates";

/* Whether a share needs a mount point below folder that the host lacks. A read-only bind could not get one.
 */
static bool lacks_mount_point(const struct view_builder *builder, const char *folder)
{
	struct stat st;
	for_each(bind, builder->view->binds)
		if (path_below(bind->destination, folder) && lstat(bind->destination, &st) < 0)
			return true;
	return false;
}

/*
 * Returns whether the path is now shared. It is not if the host lacks it, if the host keeps it from other
 * users, or if it is in the way of one of the caller's shares.
 */
static bool share(struct view_builder *builder, const char *path, bool keeps_link)
{
	struct view_bind bind = { path, path, .keeps_link = keeps_link };
	struct stat st;
	if (view_bind_holding(builder->view, path) || lstat(path, &st) < 0)
		return false;
	/* A link may lead to a place that the sandbox lacks, such as /run, so its target is shared. */
	if (S_ISLNK(st.st_mode) && !keeps_link) {
		struct location target = locate_on_host(builder->request->locator, path);
		if (!location_exists(&target) || stat(target.path, &st) < 0)
			return false;
		bind.source = target.path;
	}
	if (!(st.st_mode & S_IROTH) || lacks_mount_point(builder, path))
		return false;
	view_add_bind(builder->arena, builder->view, bind);
	return true;
}

static void share_all(struct view_builder *builder, const char *folder, const char *paths)
{
	struct oci_strings list = strings_split(builder->arena, paths, " ");
	for_each(path, list)
		share(builder, path_from(builder->arena, folder, *path), false);
}

/* A caller who shares a secret by name, or a part of it, means the command to see it. */
static void hide_secret(struct view_builder *builder, const char *path)
{
	for_each(bind, builder->view->binds)
		if (path_below(bind->destination, path))
			return;
	view_add_mask(builder->arena, builder->view, oci_copy(builder->arena, path, strlen(path)));
}

static void hide_secrets(struct view_builder *builder, const char *folder, const char *patterns)
{
	struct oci_strings list = strings_split(builder->arena, patterns, " ");
	for_each(pattern, list) {
		glob_t found = { 0 };
		if (glob(path_from(builder->arena, folder, *pattern), 0, NULL, &found) == GLOB_NOSPACE)
			abort(); /* as the arena does when memory runs out */
		for (size_t i = 0; i < found.gl_pathc; i++)
			hide_secret(builder, found.gl_pathv[i]);
		globfree(&found);
	}
}

/* This runs for every pair of a row and an entry of /etc, for which fnmatch would be too slow. */
static bool fits(const char *pattern, const char *name)
{
	while (*pattern && *pattern == *name) {
		pattern++;
		name++;
	}
	return *pattern == '*' || *pattern == *name;
}

static const struct setting *find_setting(const char *name)
{
	for (size_t i = 0; i < COUNT(settings); i++)
		if (fits(settings[i].name, name))
			return &settings[i];
	return NULL;
}

static int is_setting(const struct dirent *entry)
{
	return find_setting(entry->d_name) != NULL;
}

static void add_setting(struct view_builder *builder, const char *name)
{
	const struct setting *setting = find_setting(name);
	const char *path = path_from(builder->arena, "/etc", name);
	if (setting->parts)
		share_all(builder, path, setting->parts);
	else if (share(builder, path, setting->keeps_link) && setting->secrets)
		hide_secrets(builder, path, setting->secrets);
}

void view_add_settings(struct view_builder *builder)
{
	/* A host whose /etc cannot be listed is taken to have none. */
	struct dirent **entries = NULL;
	int count = scandir("/etc", &entries, is_setting, alphasort);
	for (int i = 0; i < count; i++) {
		add_setting(builder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);

	share_all(builder, "/", package_data);
	if (!builder->request->has_relay)
		share(builder, "/etc/hosts", false);
	if (builder->request->host_network)
		share(builder, "/etc/resolv.conf", false);
	if (builder->request->host_network || builder->request->has_relay)
		share_all(builder, "/", certificates);
}

void view_add_processors(struct view_builder *builder)
{
	share(builder, "/sys/devices/system/cpu", false);
}
