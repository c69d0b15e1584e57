/* In place of criu.c after `configure --without-criu`. */
#include "checkpoint/criu/criu.h"

const bool criu_built = false;

static int refuse(struct error *err)
{
	suggest(err, "build it again without --without-criu");
	return fail(err, ERROR_NOT_BUILT_IN, "this cleat was built without checkpoint and restore");
}

void criu_close(struct criu *criu)
{
	(void)criu;
}

int criu_find(struct criu *criu, const char *search_path, struct error *err)
{
	(void)criu, (void)search_path;
	return refuse(err);
}

int criu_open(struct criu *criu, int work, const char *log_path, struct error *err)
{
	(void)criu, (void)work, (void)log_path;
	return refuse(err);
}

int criu_exec(const struct criu *criu, const int *passed, size_t count, struct error *err)
{
	(void)criu, (void)passed, (void)count;
	return refuse(err);
}

int criu_call(struct criu *criu, enum rpc_type type, const struct protobuf_writer *options,
	      criu_listener *listener, void *context, struct error *err)
{
	(void)criu, (void)type, (void)options, (void)listener, (void)context;
	return refuse(err);
}
