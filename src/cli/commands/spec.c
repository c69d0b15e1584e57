#include <fcntl.h>
#include <string.h>

#include "cli/command.h"
#include "config/default_spec.h"
#include "sys/fd.h"

struct spec_args {
	const char *bundle, *file;
	bool rootless;
};

#define ARG(member) OPT(struct spec_args, member)
static const struct opt options[] = {
	{ "bundle", 'b', "DIR", "write into DIR (default: the current folder)", ARG(bundle) },
	{ "file", 'f', "PATH", "write PATH instead of config.json", ARG(file) },
	{ "rootless", 0, NULL, "write a config that needs no privilege", ARG(rootless) },
	{ 0 },
};

static int write_new_file(const char *path, const char *text, struct error *err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0) {
		if (errno == EEXIST)
			suggest(err, "remove it first if you want a new one");
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot create %s", path);
	}
	int written = fd_write_all(fd, text, strlen(text));
	if (close(fd) == 0 && written == 0)
		return 0;
	error_set(err, ERROR_SYSTEM, errno, NULL, "cannot write %s", path);
	unlink(path);
	return -1;
}

static int run(const struct call *call, struct error *err)
{
	const struct spec_args *args = call->args;
	struct oci_arena *arena = call->rt->arena;
	struct oci_config config;
	if (args->rootless)
		default_spec_rootless(arena, geteuid(), getegid(), &config);
	else
		default_spec(arena, &config);

	const char *path = args->file ? args->file : "config.json";
	if (args->bundle && *path != '/')
		path = oci_format(arena, "%s/%s", args->bundle, path);
	struct oci_text text = oci_write(arena, &oci_config_schema, &config, OCI_INDENTED);
	return write_new_file(path, oci_format(arena, "%s\n", text.bytes), err);
}

const struct command spec_command = {
	.name = "spec",
	.summary = "Write a config.json to start from",
	.options = options,
	.args_size = sizeof(struct spec_args),
	.standalone = true,
	.run = run,
};
