/* The options that checkpoint and restore both take. A zeroed member means the default. */
#pragma once

#include "sys/text/names.h"

struct image_options {
	const char *image_path;  /* default: checkpoint, in the current folder */
	const char *work_path;   /* for CRIU's log and statistics; default: image_path */
	const char *search_path; /* $PATH */
	bool tcp_established, tcp_close, ext_unix_sk, shell_job, file_locks, auto_dedup, lazy_pages;
	const struct name *cgroups_mode, *network_lock; /* from the tables in checkpoint/criu/rpc.h */
};
