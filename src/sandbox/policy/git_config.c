#include "sandbox/policy/git_config.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/subprocess.h"
#include "sys/text/names.h"
#include "sys/text/path.h"

enum { GIT_SECONDS = 30 }; /* Git would wait for ever on a FIFO in place of a branch */

/* PATH is not searched, as it may name a folder in which an earlier command has put a "git". */
struct git git_find(struct oci_arena *arena, const char *const *environment, const char *home)
{
	static const char *const programs[] = {
		"/usr/local/bin/git",
		"/usr/bin/git",
		"/run/current-system/sw/bin/git",
	};
	for (size_t i = 0; i < COUNT(programs); i++)
		if (access(programs[i], X_OK) == 0)
			return (struct git){ arena, environment, home, programs[i] };
	return (struct git){ arena, environment, home };
}

/*
 * Listing the settings runs none of the programs that they name. The output cannot grow beyond a fixed size,
 * as a hostile config could otherwise fill the host's memory with it.
 */
static int list_settings(const struct git *git, const char *const *argv, struct oci_text *text,
			 struct error *err)
{
	scoped_fd output = memfd_create("git-config", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (output < 0 || ftruncate(output, OCI_MAX_SIZE) < 0 || fcntl(output, F_ADD_SEALS, F_SEAL_GROW) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make room for Git's settings");
	const struct subprocess subprocess = {
		.path = git->program,
		.argv = argv,
		.envp = git->environment,
		.dir = -1,
		.timeout_seconds = GIT_SECONDS,
		.outputs = (const int[]){ output, -1 },
	};
	if (subprocess_run(&subprocess, err) < 0)
		return fail_within(err, "cannot read Git's settings");
	if (ftruncate(output, lseek(output, 0, SEEK_CUR)) < 0 || lseek(output, 0, SEEK_SET) < 0 ||
	    file_read_fd(git->arena, output, OCI_MAX_SIZE, text) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read Git's settings");
	return 0;
}

/* Git writes each setting as "ORIGIN\0KEY\nVALUE\0". A key with no value means true. */
static int read_settings(const struct git *git, const char *const *argv, struct git_config *config,
			 struct error *err)
{
	struct oci_text text = { 0 };
	if (list_settings(git, argv, &text, err) < 0)
		return -1;
	*config = (struct git_config){ 0 };
	for (size_t at = 0; at < text.length;) {
		const char *origin = text.bytes + at;
		at += strlen(origin) + 1;
		if (at >= text.length)
			break;
		const char *entry = text.bytes + at;
		at += strlen(entry) + 1;
		size_t key_length = strcspn(entry, "\n");
		struct git_setting setting = {
			.file = strncmp(origin, "file:/", 6) == 0 ? origin + 5 : NULL,
			.key = oci_copy(git->arena, entry, key_length),
			.value = entry[key_length] ? entry + key_length + 1 : "true",
		};
		list_add(git->arena, config, setting);
	}
	return 0;
}

int git_config_read(const struct git *git, const char *folder, struct git_config *config, struct error *err)
{
	/* Without --work-tree, Git fails for a submodule whose files have been removed. */
	const char *const argv[] = {
		"git",           "--git-dir",     folder ? folder : "/dev/null",
		"--work-tree=/", "config",        "--list",
		"--null",        "--show-origin", NULL,
	};
	return read_settings(git, argv, config, err);
}

int git_config_read_file(const struct git *git, const char *file, struct git_config *config,
			 struct error *err)
{
	const char *const argv[] = {
		"git",    "--git-dir=/dev/null", "config", "--file", file, "--list",
		"--null", "--show-origin",       NULL,
	};
	return read_settings(git, argv, config, err);
}

bool git_setting_includes(const struct git_setting *setting)
{
	return strcmp(setting->key, "include.path") == 0 || fnmatch("includeif.*.path", setting->key, 0) == 0;
}

const char *git_path(const struct git *git, const char *base, const char *value)
{
	if (strncmp(value, "~/", 2) == 0)
		return path_tidy(git->arena, oci_format(git->arena, "%s%s", git->home, value + 1));
	if (*value == '~' || strncmp(value, "%(prefix)/", strlen("%(prefix)/")) == 0)
		return NULL;
	return path_from(git->arena, base, value);
}

const char *git_included_path(const struct git *git, const char *file, const char *value)
{
	return git_path(git, oci_copy(git->arena, file, (size_t)(strrchr(file, '/') - file) + 1), value);
}

int git_refuse_path(const struct git_setting *setting, struct error *err)
{
	suggest(err, "write the path out, or start it with ~/");
	return fail(err, ERROR_UNSUPPORTED, "cannot tell where \"%s\" leads, in Git's setting %s",
		    setting->value, setting->key);
}

const char *git_config_get(const struct git_config *config, const char *key)
{
	const char *value = NULL;
	for_each(setting, *config)
		if (strcmp(setting->key, key) == 0)
			value = setting->value;
	return value;
}
