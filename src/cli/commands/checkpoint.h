/* The options that checkpoint and restore have in common. */
#pragma once

#include "checkpoint/checkpoint.h"
#include "checkpoint/criu/rpc.h"
#include "cli/command.h"

/* The network namespace is always left empty, so --empty-ns has one value and no effect. */
extern const struct name empty_namespaces[];

/* clang-format off */

/* ARG(member) and EMPTY_NS give the OPT for a member of the command's struct image_options, and for --empty-ns. */
#define IMAGE_OPTIONS(ARG, EMPTY_NS) \
	{ "image-path", 0, "DIR", "the checkpoint's folder (default: ./checkpoint)", ARG(image_path) }, \
	{ "work-path", 0, "DIR", "where CRIU's log goes (default: with the images)", ARG(work_path) }, \
	{ "tcp-established", 0, NULL, "keep established TCP connections", ARG(tcp_established) }, \
	{ "tcp-close", 0, NULL, "bring established TCP connections back closed", ARG(tcp_close) }, \
	{ "ext-unix-sk", 0, NULL, "allow Unix sockets with a peer outside", ARG(ext_unix_sk) }, \
	{ "shell-job", 0, NULL, "allow a session and a terminal that lead outside", ARG(shell_job) }, \
	{ "file-locks", 0, NULL, "keep file locks", ARG(file_locks) }, \
	{ "auto-dedup", 0, NULL, "free the pages in the images that are no longer needed", ARG(auto_dedup) }, \
	{ "lazy-pages", 0, NULL, "fetch memory on demand after the restore", ARG(lazy_pages) }, \
	{ "manage-cgroups-mode", 0, "MODE", "what to do with cgroup settings", ARG(cgroups_mode), rpc_cgroups_modes }, \
	{ "network-lock", 0, "METHOD", "how to hold traffic back meanwhile", ARG(network_lock), rpc_network_locks }, \
	{ "empty-ns", 0, "TYPE", "leave a namespace's contents out, as is always done", EMPTY_NS, empty_namespaces }

/* clang-format on */
