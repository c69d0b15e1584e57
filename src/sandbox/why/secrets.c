#include "sandbox/why/secrets.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/escape.h"
#include "sys/text/names.h"
#include "sys/text/path.h"

/* The keeper of a kept sandbox keeps no time while it searches. */
enum { MOST_SEARCHED_ENTRIES = 200, MOST_SEARCHED_BYTES = 32 << 10 };

static bool is_named_like_secret(const char *name)
{
	static const char *const patterns[] = {
		"*credential*", "*secret*",  "*token*", "*passw*", "*pgpass", "*shadow*",    "*wallet*",
		"*cookies*",    "auth",      "auth.*",  "key",     "keys",    "*[._-]key",   "id_*",
		"*.pem",        "*.p12",     "*.pfx",   "*.jks",   "*.kdbx",  "*.keystore",  "*.tfstate",
		".env*",        "*.env",     "*netrc",  "*npmrc",  ".pypirc", "pip.conf",    "settings.xml",
		".ssh",         ".gnupg",    ".aws",    ".azure",  ".kube",   "kubeconfig*", ".docker",
		"private",      "*_history",
	};
	for (size_t i = 0; i < COUNT(patterns); i++)
		if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

static bool speaks_of_secret(const char *path)
{
	scoped_arena arena = { 0 };
	static const char *const words[] = { "private key", "passw",  "secret",  "token", "credential",
					     "api_key",     "apikey", "api-key", "bearer" };
	struct oci_text text;
	scoped_fd root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0 || root_read(&arena, root, path, MOST_SEARCHED_BYTES, &text) < 0)
		return true;
	for (size_t i = 0; i < COUNT(words); i++)
		if (strcasestr(text.bytes, words[i]))
			return true;
	/* A URL with a password has an at sign before its path. */
	for (const char *url = text.bytes; (url = strstr(url, "://")); url++)
		if (url[3 + strcspn(url + 3, "@/ \n")] == '@')
			return true;
	return false;
}

static bool is_suspect(const FTSENT *entry)
{
	if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR || is_named_like_secret(entry->fts_name))
		return true;
	mode_t mode = entry->fts_statp->st_mode;
	return !(mode & S_IROTH) || S_ISSOCK(mode) || (S_ISREG(mode) && speaks_of_secret(entry->fts_path));
}

static const char *search_folder(struct oci_arena *arena, const char *path)
{
	char *const roots[] = { oci_copy(arena, path, strlen(path)), NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	const char *warning = tree ? NULL : "it may hold a credential";
	FTSENT *entry = NULL;
	for (size_t count = 0; !warning && (entry = fts_read(tree)); count++) {
		if (count == MOST_SEARCHED_ENTRIES)
			warning = "it is too large for cleat to search for credentials";
		else if (is_suspect(entry))
			warning = oci_format(arena, "its %.80s may hold a credential",
					     text_escape(arena, entry->fts_name));
	}
	if (tree)
		fts_close(tree);
	return warning;
}

static bool has_name_like_secret(struct oci_arena *arena, const char *path)
{
	for (char *rest = oci_copy(arena, path, strlen(path)); rest;)
		if (is_named_like_secret(strsep(&rest, "/")))
			return true;
	return false;
}

bool secrets_is_wide(const char *home, const char *path)
{
	return !strchr(path + 1, '/') || (home && path_below(home, path));
}

const char *secrets_warning(struct oci_arena *arena, const char *home, const char *path, bool is_toolchain)
{
	struct stat st;
	if (lstat(path, &st) < 0 || has_name_like_secret(arena, path))
		return "it may be a credential, or hold one";
	if (S_ISSOCK(st.st_mode) || S_ISFIFO(st.st_mode))
		return "the service behind it would act for the command, as with a credential";
	if (S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode))
		return "a device can give the command much of the host";
	if (S_ISDIR(st.st_mode) && secrets_is_wide(home, path))
		return "all that is in it would be shared, credentials too";
	if (!(st.st_mode & S_IROTH))
		return "the host keeps it from other users, so it may hold a credential";
	if (!is_toolchain && (strstr(path, "/.") || path_below(path, "/etc") || path_below(path, "/run")))
		return "such settings may hold a credential";
	if (S_ISDIR(st.st_mode))
		return search_folder(arena, path);
	return speaks_of_secret(path) ? "it may hold a credential" : NULL;
}
