/* The options that create, run and exec have in common. */
#pragma once

#include "cli/command.h"

/* clang-format off */

/* ARG(member) is OPT for the struct launch_options in the command's arguments. */
#define LAUNCH_OPTIONS(ARG) \
	{ "console-socket", 0, "SOCKET", "send the terminal's master side to SOCKET", ARG(console_socket) }, \
	{ "pidfd-socket", 0, "SOCKET", "send a pidfd for the process to SOCKET", ARG(pidfd_socket) }, \
	{ "pid-file", 0, "PATH", "write the process's pid to PATH", ARG(pid_file) }, \
	{ "preserve-fds", 0, "N", "pass on N more descriptors, from 3 on", ARG(preserve_fds) }

/* What create and run are given. */
struct create_args {
	struct create_options create;
	bool no_subreaper; /* create accepts this too, but only a foreground run adopts orphans */
	bool keep;
	const char *report;
};

#define CREATE_ARG(member) OPT(struct create_args, member)
#define CREATE_LAUNCH_ARG(member) CREATE_ARG(create.launch.member)
#define CREATE_OPTIONS \
	{ "bundle", 'b', "DIR", "the bundle (default: the current folder)", CREATE_ARG(create.bundle) }, \
	{ "config", 'f', "FILE", "read FILE instead of the bundle's config.json", CREATE_ARG(create.config) }, \
	LAUNCH_OPTIONS(CREATE_LAUNCH_ARG), \
	{ "no-pivot", 0, NULL, "do without pivot_root, as on a ramdisk", CREATE_ARG(create.no_pivot) }, \
	{ "no-new-keyring", 0, NULL, "keep the caller's session keyring", CREATE_ARG(create.no_new_keyring) }, \
	{ "no-subreaper", 0, NULL, "do not adopt the container's orphans", CREATE_ARG(no_subreaper) }

/* clang-format on */

struct launch_options *create_launch(void *args);

/* Creates the container that the call describes. */
int create_from_call(const struct call *call, struct container *container, struct child *init,
		     struct error *err);
