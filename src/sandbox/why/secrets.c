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

enum { MOST_SEARCHED_ENTRIES = 2000, MOST_SEARCHED_BYTES = 64 << 10 };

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

static bool speaks_of_secret(struct oci_arena *arena, const char *path)
{
	static const char *const words[] = { "private key", "passw",  "secret",  "token", "credential",
					     "api_key",     "apikey", "api-key", "bearer" };
	struct oci_text text;
	scoped_fd root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0 || root_read(arena, root, path, MOST_SEARCHED_BYTES, &text) < 0)
		return true;
	for (size_t i = 0; i < COUNT(words); i++)
		if (strcasestr(text.bytes, words[i]))
			return true;
	return fnmatch("*://*:*@*", text.bytes, 0) == 0;
}

static bool is_code(const FTSENT *entry)
{
	static const struct name folders[] = { { "bin" },     { "sbin" },    { "shims" }, { "lib" },
					       { "lib64" },   { "libexec" }, { "share" }, { "include" },
					       { "src" },     { "pkg" },     { "test" },  { ".git" },
					       { "plugins" }, { 0 } };
	return entry->fts_info == FTS_D && entry->fts_level > 0 && names_find(folders, entry->fts_name);
}

static const char *judge_entry(struct oci_arena *arena, const FTSENT *entry)
{
	mode_t mode = entry->fts_statp->st_mode;
	bool is_private = !(mode & S_IROTH) || S_ISSOCK(mode);
	if (entry->fts_info != FTS_NS && !is_private && !is_named_like_secret(entry->fts_name))
		return NULL;
	return oci_format(arena, "it holds %.80s, which may be a credential",
			  text_escape(arena, entry->fts_name));
}

static const char *search_folder(struct oci_arena *arena, const char *path, bool is_toolchain)
{
	char *const roots[] = { oci_copy(arena, path, strlen(path)), NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	const char *warning = tree ? NULL : "it may hold a credential";
	FTSENT *entry = NULL;
	for (size_t count = 0; !warning && (entry = fts_read(tree)); count++) {
		if (count == MOST_SEARCHED_ENTRIES)
			warning = "it is too large to search for credentials";
		else if (is_toolchain && is_code(entry))
			fts_set(tree, entry, FTS_SKIP);
		else
			warning = judge_entry(arena, entry);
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
		return search_folder(arena, path, is_toolchain);
	return speaks_of_secret(arena, path) ? "it may hold a credential" : NULL;
}
