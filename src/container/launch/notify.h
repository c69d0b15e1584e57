/*
 * sd_notify for a container that systemd starts directly. The container writes to a socket of ours, and only
 * what is harmless goes on: it must not name the service's main process, or store descriptors on the host.
 */
#pragma once

#include "container/state/store.h"

/* Adds the mount and the variable, before the config is planned. */
void notify_announce(const struct runtime *rt, const char *id, struct oci_config *config);

/* Makes the folder for that mount. With socket, also listens at once; otherwise start does. */
int notify_create(const struct container *container, int *socket, struct error *err);
int notify_listen(const struct container *container, struct error *err);

/* Passes one message on to the socket at path. Returns whether it said READY=1. */
bool notify_forward(int socket, const char *path, pid_t main_pid);

/* Passes messages on until the container is ready or has ended. */
int notify_await_ready(int socket, const char *path, pid_t pid, int pidfd, struct error *err);
