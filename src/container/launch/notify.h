/*
 * sd_notify for a container that systemd starts directly. The container writes to a socket of ours, and only
 * what is harmless goes on: it must not name the service's main process, or store descriptors on the host.
 */
#pragma once

#include "container/state/store.h"

/* Adds $NOTIFY_SOCKET and a mount of the socket's folder to a config that has not been planned yet. */
void notify_add_to_config(const struct runtime *rt, const char *id, struct oci_config *config);

/* Makes the source of that mount, in the container's state folder. */
int notify_make_folder(const struct container *container, struct error *err);

/* Makes the socket in that folder, and returns it. Whoever will pass the messages on calls this. */
int notify_listen(const struct container *container, struct error *err);

/* Passes one message on to path. Returns whether it said READY=1, with which goes main_pid, unless 0. */
bool notify_forward(int socket, const char *path, pid_t main_pid);

/* Passes messages on until the container is ready or has ended. */
int notify_await_ready(int socket, const char *path, pid_t pid, int pidfd, struct error *err);
