#include "cgroup/systemd/bus.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <systemd/sd-bus.h>

#include "cgroup/fs/wait.h"
#include "sys/fd.h"
#include "sys/library.h"
#include "sys/unix_socket.h"

#define SERVICE "org.freedesktop.systemd1"
#define MANAGER SERVICE, "/org/freedesktop/systemd1", SERVICE ".Manager"

enum { TIMEOUT_MS = 60000 };

#define FUNCTIONS(EACH) \
	EACH(sd_bus_open_system) \
	EACH(sd_bus_open_user) \
	EACH(sd_bus_new) \
	EACH(sd_bus_set_fd) \
	EACH(sd_bus_start) \
	EACH(sd_bus_close_unref) \
	EACH(sd_bus_get_fd) \
	EACH(sd_bus_match_signal_async) \
	EACH(sd_bus_process) \
	EACH(sd_bus_wait) \
	EACH(sd_bus_call) \
	EACH(sd_bus_get_property_string) \
	EACH(sd_bus_error_free) \
	EACH(sd_bus_message_new_method_call) \
	EACH(sd_bus_message_append) \
	EACH(sd_bus_message_append_array) \
	EACH(sd_bus_message_open_container) \
	EACH(sd_bus_message_close_container) \
	EACH(sd_bus_message_is_signal) \
	EACH(sd_bus_message_read) \
	EACH(sd_bus_message_unref)

#define AS_MEMBER(function) LIBRARY_MEMBER(function);
struct systemd_bus {
	FUNCTIONS(AS_MEMBER)
	struct oci_arena *arena;
	sd_bus *connection;
	bool user;
	/* These belong to the latest call. */
	sd_bus_message *request, *reply;
	sd_bus_error error;
};

#define AS_SYMBOL(function) LIBRARY_SYMBOL(struct systemd_bus, function),
static const struct library_symbol symbols[] = { FUNCTIONS(AS_SYMBOL){ 0 } };

static void call_end(struct systemd_bus *bus)
{
	bus->request = bus->sd_bus_message_unref(bus->request);
	bus->reply = bus->sd_bus_message_unref(bus->reply);
	bus->sd_bus_error_free(&bus->error);
}

void systemd_bus_close(struct systemd_bus **bus)
{
	if (!*bus)
		return;
	call_end(*bus);
	(*bus)->sd_bus_close_unref((*bus)->connection);
	*bus = NULL;
}

static void suggest_bus(bool user, struct error *err)
{
	if (user)
		suggest(err, "log in or run `loginctl enable-linger`, and set XDG_RUNTIME_DIR; or use "
			     "--cgroup-manager=cgroupfs");
	else
		suggest(err, "start systemd, or use the cgroupfs driver: leave out --systemd-cgroup");
}

/* systemd also speaks D-Bus on a socket of its own, which is all there is on a host with no bus daemon. */
static bool connect_directly(struct systemd_bus *bus)
{
	const char *folder = bus->user ? getenv("XDG_RUNTIME_DIR") : "/run";
	if (!folder || *folder != '/')
		return false;
	scoped_fd fd = socket_connect(oci_format(bus->arena, "%s/systemd/private", folder), SOCK_STREAM);
	if (fd < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
		return false;
	if (bus->sd_bus_new(&bus->connection) < 0)
		return false;
	if (bus->sd_bus_set_fd(bus->connection, fd, fd) >= 0) {
		fd_take(&fd); /* The connection closes it from here on. */
		if (bus->sd_bus_start(bus->connection) >= 0)
			return true;
	}
	bus->connection = bus->sd_bus_close_unref(bus->connection);
	return false;
}

/*
 * Avoids strerror, because engines take its words for ENOENT and EACCES to mean that the container's program
 * is missing or forbidden.
 */
static const char *connect_failure(int number)
{
	if (number == ENOMEDIUM)
		return "XDG_RUNTIME_DIR is not set";
	if (number == ENOENT)
		return "it has no socket";
	return strerrorname_np(number);
}

struct systemd_bus *systemd_bus_open(struct oci_arena *arena, bool user, struct error *err)
{
	struct systemd_bus *bus = oci_new(arena, struct systemd_bus, 1);
	bus->arena = arena;
	bus->user = user;
	if (library_load("libsystemd.so.0", symbols, bus, err) < 0) {
		error_prefix(err, "cannot use the systemd cgroup driver");
		return NULL;
	}
	int result =
		user ? bus->sd_bus_open_user(&bus->connection) : bus->sd_bus_open_system(&bus->connection);
	if (result >= 0 || connect_directly(bus))
		return bus;

	suggest_bus(user, err);
	error_set(err, ERROR_SYSTEMD_FAILED, 0, NULL, "cannot reach systemd on the %s bus: %s",
		  user ? "user's" : "system", connect_failure(-result));
	return NULL;
}

static bool error_is(const struct systemd_bus *bus, const char *name)
{
	return bus->error.name && strcmp(bus->error.name, name) == 0;
}

/* Whether systemd did not know a property of the latest call, or did not accept its value. */
static bool refused_property(const struct systemd_bus *bus)
{
	return error_is(bus, SD_BUS_ERROR_INVALID_ARGS) || error_is(bus, SD_BUS_ERROR_PROPERTY_READ_ONLY);
}

/* result is sd-bus's negative errno. */
static int call_fail(const struct systemd_bus *bus, int result, const char *action, const char *object,
		     struct error *err)
{
	enum error_code code = ERROR_SYSTEMD_FAILED;
	if (refused_property(bus) || result == -ENXIO) {
		code = ERROR_INVALID_VALUE;
		suggest(err,
			"check the names and types of the org.systemd.property annotations, and the limits");
	} else if (error_is(bus, SERVICE ".UnitExists")) {
		code = ERROR_CGROUP_IN_USE;
		suggest(err, "give each container a linux.cgroupsPath of its own");
	} else {
		suggest_bus(bus->user, err);
	}
	if (bus->error.message)
		return fail(err, code, "systemd did not %s %s: %s", action, object, bus->error.message);
	errno = -result;
	return fail_errno(err, code, "systemd did not %s %s", action, object);
}

/* From here on, static functions return sd-bus's negative errno. */
static int call_begin(struct systemd_bus *bus, const char *method, const char *unit)
{
	call_end(bus);
	int result = bus->sd_bus_message_new_method_call(bus->connection, &bus->request, MANAGER, method);
	return result < 0 ? result : bus->sd_bus_message_append(bus->request, "s", unit);
}

static int call_send(struct systemd_bus *bus)
{
	return bus->sd_bus_call(bus->connection, bus->request, TIMEOUT_MS * UINT64_C(1000), &bus->error,
				&bus->reply);
}

static int append_texts(const struct systemd_bus *bus, const struct systemd_property *property)
{
	const char *element = property->type + 1;
	bool pairs = *element == '(';
	int result = bus->sd_bus_message_open_container(bus->request, 'a', element);
	for (size_t i = 0; result >= 0 && i < property->texts.count; i += pairs ? 2 : 1)
		result = bus->sd_bus_message_append(bus->request, element, property->texts.items[i],
						    property->texts.items[i + pairs]);
	return result < 0 ? result : bus->sd_bus_message_close_container(bus->request);
}

static int append_value(const struct systemd_bus *bus, const struct systemd_property *property)
{
	const char *type = property->type;
	if (strcmp(type, "ay") == 0)
		return bus->sd_bus_message_append_array(bus->request, 'y', property->bytes.bytes,
							property->bytes.length);
	if (*type == 'a')
		return append_texts(bus, property);
	if (*type == 's')
		return bus->sd_bus_message_append(bus->request, type, property->text);
	if (*type == 't' || *type == 'x')
		return bus->sd_bus_message_append(bus->request, type, property->number);
	return bus->sd_bus_message_append(bus->request, type, (uint32_t)property->number);
}

/* Appends a structure of the property's name and a variant with its value. */
static int append_property(const struct systemd_bus *bus, const struct systemd_property *property)
{
	sd_bus_message *request = bus->request;
	if (bus->sd_bus_message_open_container(request, 'r', "sv") < 0)
		return -EINVAL;
	if (bus->sd_bus_message_append(request, "s", property->name) < 0)
		return -EINVAL;
	if (bus->sd_bus_message_open_container(request, 'v', property->type) < 0)
		return -EINVAL;
	if (append_value(bus, property) < 0)
		return -EINVAL;
	if (bus->sd_bus_message_close_container(request) < 0)
		return -EINVAL;
	return bus->sd_bus_message_close_container(request) < 0 ? -EINVAL : 0;
}

/* Appends the properties to the array that is open, and closes it. */
static int finish_properties(const struct systemd_bus *bus, const struct systemd_properties *properties,
			     bool with_recent)
{
	for_each(property, *properties)
		if ((with_recent || !property->recent) && append_property(bus, property) < 0)
			return -EINVAL;
	return bus->sd_bus_message_close_container(bus->request) < 0 ? -EINVAL : 0;
}

/* Whether the call may have failed only because systemd is too old for a property. */
static bool may_be_too_old(const struct systemd_bus *bus, const struct systemd_properties *properties)
{
	for_each(property, *properties)
		if (property->recent)
			return refused_property(bus);
	return false;
}

static int job_listen(const struct systemd_bus *bus)
{
	/* No Subscribe call is needed, because systemd signals the end of a job to whoever asked for it. */
	return bus->sd_bus_match_signal_async(bus->connection, NULL, MANAGER, "JobRemoved", NULL, NULL, NULL);
}

/* Waits for the job that the latest reply names. *outcome is "done", "failed" or the like. */
static int job_wait(const struct systemd_bus *bus, const char **outcome)
{
	const char *job = NULL;
	int result = bus->sd_bus_message_read(bus->reply, "o", &job);
	struct cgroup_wait wait = cgroup_wait_start(TIMEOUT_MS);
	for (*outcome = NULL; result >= 0 && !*outcome;) {
		sd_bus_message *message = NULL;
		const char *ended = NULL;
		const char *how = NULL;
		result = bus->sd_bus_process(bus->connection, &message);
		if (message && bus->sd_bus_message_is_signal(message, SERVICE ".Manager", "JobRemoved") > 0 &&
		    bus->sd_bus_message_read(message, "uoss", NULL, &ended, NULL, &how) > 0 &&
		    strcmp(ended, job) == 0)
			*outcome = oci_copy(bus->arena, how, strlen(how));
		bus->sd_bus_message_unref(message);

		uint64_t left_us = (uint64_t)cgroup_wait_left_ms(&wait) * 1000;
		if (result == 0)
			result = left_us ? bus->sd_bus_wait(bus->connection, left_us) : -ETIMEDOUT;
		if (result == -EINTR)
			result = 0;
	}
	return result;
}

static int request_start(struct systemd_bus *bus, const struct systemd_scope *scope, pid_t pid,
			 bool with_recent)
{
	int result = call_begin(bus, "StartTransientUnit", scope->unit);
	if (result < 0)
		return result;
	sd_bus_message *request = bus->request;
	if (bus->sd_bus_message_append(request, "s", "replace") < 0)
		return -EINVAL;
	if (bus->sd_bus_message_open_container(request, 'a', "(sv)") < 0)
		return -EINVAL;
	/* CollectMode lets a scope that fails, as after an OOM kill, go away like any other. */
	if (bus->sd_bus_message_append(request, "(sv)(sv)(sv)(sv)(sv)", "Slice", "s", scope->slice, "PIDs",
				       "au", 1, (uint32_t)pid, "Delegate", "b", 1, "DefaultDependencies", "b",
				       0, "CollectMode", "s", "inactive-or-failed") < 0)
		return -EINVAL;
	if (finish_properties(bus, &scope->properties, with_recent) < 0)
		return -EINVAL;
	/* The last argument is a list of auxiliary units, which stays empty. */
	if (bus->sd_bus_message_append(request, "a(sa(sv))", 0) < 0)
		return -EINVAL;
	return call_send(bus);
}

/*
 * A systemd in an outer pid namespace would take the pid that we send for that of some other process. The
 * kernel reports the pid of a peer that we cannot see as 0.
 */
static bool is_in_outer_pid_namespace(const struct systemd_bus *bus)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	return getsockopt(bus->sd_bus_get_fd(bus->connection), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       !peer.pid;
}

int systemd_bus_start(struct systemd_bus *bus, const struct systemd_scope *scope, pid_t pid,
		      struct error *err)
{
	if (is_in_outer_pid_namespace(bus)) {
		suggest(err, "run in systemd's pid namespace, or use --cgroup-manager=cgroupfs");
		return fail(err, ERROR_SYSTEMD_FAILED, "cannot start %s: systemd is in another pid namespace",
			    scope->unit);
	}
	int result = job_listen(bus);
	if (result >= 0)
		result = request_start(bus, scope, pid, true);
	if (error_is(bus, SERVICE ".UnitExists")) {
		systemd_bus_forget(bus, scope->unit);
		result = request_start(bus, scope, pid, true);
	}
	if (may_be_too_old(bus, &scope->properties))
		result = request_start(bus, scope, pid, false);

	const char *outcome = "";
	if (result >= 0)
		result = job_wait(bus, &outcome);
	if (result < 0)
		return call_fail(bus, result, "start", scope->unit, err);
	if (strcmp(outcome, "done") == 0)
		return 0;
	suggest(err, "see `journalctl %s-u %s`", bus->user ? "--user " : "", scope->unit);
	return fail(err, ERROR_SYSTEMD_FAILED, "systemd did not start %s: the job's result is \"%s\"",
		    scope->unit, outcome);
}

static int request_set(struct systemd_bus *bus, const char *unit, const struct systemd_properties *properties,
		       bool with_recent)
{
	const int until_reboot = 1;
	int result = call_begin(bus, "SetUnitProperties", unit);
	if (result < 0)
		return result;
	if (bus->sd_bus_message_append(bus->request, "b", until_reboot) < 0)
		return -EINVAL;
	if (bus->sd_bus_message_open_container(bus->request, 'a', "(sv)") < 0)
		return -EINVAL;
	if (finish_properties(bus, properties, with_recent) < 0)
		return -EINVAL;
	return call_send(bus);
}

int systemd_bus_set(struct systemd_bus *bus, const char *unit, const struct systemd_properties *properties,
		    struct error *err)
{
	int result = request_set(bus, unit, properties, true);
	if (may_be_too_old(bus, properties))
		result = request_set(bus, unit, properties, false);
	return result < 0 ? call_fail(bus, result, "update", unit, err) : 0;
}

int systemd_bus_stop(struct systemd_bus *bus, const char *unit, struct error *err)
{
	const char *outcome = NULL;
	int result = job_listen(bus);
	if (result >= 0)
		result = call_begin(bus, "StopUnit", unit);
	if (result >= 0)
		result = bus->sd_bus_message_append(bus->request, "s", "replace");
	if (result >= 0)
		result = call_send(bus);
	if (result >= 0)
		result = job_wait(bus, &outcome);
	if (result >= 0 || error_is(bus, SERVICE ".NoSuchUnit"))
		return 0;
	return call_fail(bus, result, "stop", unit, err);
}

void systemd_bus_forget(struct systemd_bus *bus, const char *unit)
{
	if (call_begin(bus, "ResetFailedUnit", unit) >= 0)
		call_send(bus);
}

const char *systemd_bus_cgroup(struct systemd_bus *bus, struct error *err)
{
	call_end(bus);
	char *value = NULL;
	int result = bus->sd_bus_get_property_string(bus->connection, MANAGER, "ControlGroup", &bus->error,
						     &value);
	if (result < 0) {
		call_fail(bus, result, "name", "its cgroup", err);
		return NULL;
	}
	const char *path = oci_copy(bus->arena, value, strlen(value));
	free(value);
	return path;
}
