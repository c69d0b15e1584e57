/*
 * The one table of the sandbox's options. The flags, the help, the policy file's keys, the merging of the two
 * and the labels of errors are all made from it. To add an option, add a row here and use it in plan.c.
 */
#pragma once

#include "libocispec/schema.h"
#include "sys/text/names.h"

/* What a set of options is for. */
enum sandbox_use {
	USE_ONCE = 1 << 0, /* a sandbox and its one command */
	USE_KEEP = 1 << 1, /* a kept sandbox, with no command */
	USE_IN = 1 << 2,   /* a command in a kept sandbox */

	FOR_WALLS = USE_ONCE | USE_KEEP,
	FOR_COMMAND = USE_ONCE | USE_IN,
	FOR_ANY = USE_ONCE | USE_KEEP | USE_IN,
};

/*
 * A row gives the member's name, the flag, the policy key, the form, the type, the uses that take it, what
 * the help calls the value, and the help. The form says how the option is written. The type holds its parser.
 * A value that is called PATH, DIR or SRC[:DEST] may start with "~" in a policy.
 */
/* clang-format off */
#define SANDBOX_OPTIONS(ROW) \
	ROW(ro, "ro", "ro", LIST, sandbox_type_plain, FOR_WALLS, \
	    "SRC[:DEST]", "share a file or folder, read-only") \
	ROW(rw, "rw", "rw", LIST, sandbox_type_plain, FOR_WALLS, \
	    "SRC[:DEST]", "share a file or folder, writable") \
	ROW(deny, "deny", "deny", LIST, sandbox_type_plain, FOR_WALLS, \
	    "PATH", "hide a path that would be shared") \
	ROW(ro_try, "ro-try", "roTry", LIST, sandbox_type_plain, FOR_WALLS, \
	    "SRC[:DEST]", "as --ro, but skip it if SRC is absent") \
	ROW(rw_try, "rw-try", "rwTry", LIST, sandbox_type_plain, FOR_WALLS, \
	    "SRC[:DEST]", "as --rw, but skip it if SRC is absent") \
	ROW(deny_try, "deny-try", "denyTry", LIST, sandbox_type_plain, FOR_WALLS, \
	    "PATH", "as --deny, but skip it if it is absent") \
	ROW(device, "device", "device", LIST, sandbox_type_plain, FOR_WALLS, \
	    "PATH", "let it use a device, or a folder of them") \
	ROW(project, "project", "project", SWITCH, sandbox_type_plain, FOR_WALLS, \
	    NULL, "share the current project, but guard Git's hooks and config") \
	ROW(rootfs, "rootfs", "rootfs", TEXT, sandbox_type_plain, FOR_WALLS, \
	    "DIR", "show DIR in place of the host's system folders") \
	ROW(cwd, "cwd", "cwd", TEXT, sandbox_type_plain, FOR_ANY, \
	    "DIR", "start there (default: the current folder if shared, or /tmp)") \
	ROW(env, "env", "env", LIST, sandbox_type_variable, FOR_ANY, \
	    "NAME[=VALUE]", "set a variable, or pass on the caller's") \
	ROW(network, "network", "network", TEXT, sandbox_type_network, FOR_WALLS, \
	    "none|host", "the network to use (default: none)") \
	ROW(allow, "allow", "allow", LIST, sandbox_type_plain, FOR_WALLS, \
	    "HOST[:PORTS]", "let it connect to a name, *.name, address or range") \
	ROW(publish, "publish", "publish", LIST, sandbox_type_plain, FOR_WALLS, \
	    "[ADDRESS:]HOSTPORT:PORT", "let the host connect to one of its ports") \
	ROW(upstream_proxy, "upstream-proxy", "upstreamProxy", TEXT, sandbox_type_plain, FOR_WALLS, \
	    "URL", "make its connections through this HTTP proxy") \
	ROW(tty, "tty", "tty", SWITCH, sandbox_type_plain, FOR_COMMAND, \
	    NULL, "give the command a terminal of its own") \
	ROW(pass_fd, "pass-fd", "passFd", LIST, sandbox_type_descriptor, USE_ONCE, \
	    "N", "give it this descriptor too, under the same number") \
	ROW(kill_after, "kill-after", "killAfter", TEXT, sandbox_type_duration, FOR_COMMAND, \
	    "TIME", "kill it this long after cleat gets SIGTERM") \
	ROW(die_with_parent, "die-with-parent", "dieWithParent", SWITCH, sandbox_type_plain, FOR_ANY, \
	    NULL, "kill it when cleat's parent process ends") \
	ROW(timeout, "timeout", "timeout", TEXT, sandbox_type_duration, FOR_ANY, \
	    "TIME", "end it after this long, such as 0.5s") \
	ROW(idle_timeout, "idle-timeout", "idleTimeout", TEXT, sandbox_type_duration, USE_KEEP, \
	    "TIME", "close a kept sandbox after this long without a command") \
	ROW(cpu_time, "cpu-time", "cpuTime", TEXT, sandbox_type_duration, FOR_ANY, \
	    "TIME", "limit the CPU time of all its processes") \
	ROW(memory, "memory", "memory", TEXT, sandbox_type_memory, FOR_ANY, \
	    "SIZE", "limit their memory and /tmp, such as 64M") \
	ROW(pids, "pids", "pids", NUMBER, sandbox_type_pids, FOR_ANY, \
	    "N", "limit their number, threads included") \
	ROW(output_limit, "output-limit", "outputLimit", TEXT, sandbox_type_size, FOR_ANY, \
	    "SIZE", "limit standard output and error together") \
	ROW(stack, "stack", "stack", TEXT, sandbox_type_memory, FOR_ANY, \
	    "SIZE", "set the size that each process's stack may reach") \
	ROW(file_size, "file-size", "fileSize", TEXT, sandbox_type_size, FOR_ANY, \
	    "SIZE", "limit the size of each file that it writes") \
	ROW(open_files, "open-files", "openFiles", NUMBER, sandbox_type_open_files, FOR_ANY, \
	    "N", "limit the descriptors of each process") \
	ROW(tmp_size, "tmp-size", "tmpSize", TEXT, sandbox_type_memory, FOR_WALLS, \
	    "SIZE", "set the size of /tmp, and of /dev/shm") \
	ROW(cpus, "cpus", "cpus", TEXT, sandbox_type_cpus, FOR_WALLS, \
	    "LIST", "run only on these processors, such as 0-3,7") \
	ROW(permit, "permit", "permit", LIST, sandbox_type_permit, FOR_WALLS, \
	    "debugging|namespaces", "let it use what the default must refuse") \
	ROW(why, "why", "why", SWITCH, sandbox_type_plain, FOR_ANY, \
	    NULL, "say at the end what was refused, and which flag would allow it") \
	ROW(doctor, "doctor", "doctor", SWITCH, sandbox_type_plain, FOR_WALLS, \
	    NULL, "add /run/cleat/doctor, which describes the sandbox from inside") \
	ROW(expect, "expect", "expect", LIST, sandbox_type_expectation, FOR_WALLS, \
	    "KIND:TARGET", "have the doctor check this every time") \
	ROW(backend, "backend", "backend", TEXT, sandbox_type_backend, FOR_WALLS, \
	    "NAME", "namespaces (default), gvisor, microvm or microvm-emulated") \
	ROW(require_isolation, "require-isolation", "requireIsolation", TEXT, sandbox_type_isolation, FOR_WALLS, \
	    "LEVEL", "refuse to run below namespaces, user-kernel or hardware")
/* clang-format on */

/* The forms. A list is a flag that can be repeated, and an array of strings in a policy. */
#define SANDBOX_FORM_LIST struct oci_strings
#define SANDBOX_FORM_TEXT const char *
#define SANDBOX_FORM_SWITCH struct oci_bool
#define SANDBOX_FORM_NUMBER struct oci_u64

/* The options as the command line or one policy file wrote them. Nothing here has been checked. */
#define SANDBOX_SETTING(member, flag, key, form, ...) SANDBOX_FORM_##form member;
struct sandbox_settings {
	SANDBOX_OPTIONS(SANDBOX_SETTING)
};

/* One place that settings come from: the command line, or a policy file. */
struct sandbox_origin {
	struct sandbox_settings settings;
	struct oci_strings command; /* a policy's, for a request that has none */
	const char *file;           /* what messages call the policy file, or null */
	const char *path;           /* where that file is on the host, with no link in the way; or null */
	const char *folder;         /* where relative paths start, or null for the current folder */
	/* Its read-only paths uncover nothing. That is for paths which an earlier command may have chosen. */
	bool only_guards;
	/* Puts an error that a policy key heads in this origin's own terms. Null leaves it as it is. */
	void (*reword)(const struct sandbox_origin *origin, struct error *err);
};

/* A later origin wins over an earlier one. */
struct sandbox_origins OCI_LIST(const struct sandbox_origin *);

/* One checked value of an option. All its members are zero if nobody gave one. */
struct sandbox_value {
	const struct sandbox_origin *origin; /* who gave it */
	const char *key;                     /* the option's policy key */
	const char *text;                    /* as it was written, unless it is a number or a switch */
	uint64_t number;                     /* nanoseconds, bytes, a count, an enum's value, or 1 for true */
};
struct sandbox_values OCI_LIST(struct sandbox_value);

struct sandbox_type {
	/* Checks value->text or value->number, and sets the number. Null accepts anything. */
	int (*parse)(struct sandbox_value *value, struct error *err);
	const char *remedy;      /* for a value that parse refuses, or null */
	const char *form_remedy; /* for one that does not have the option's form, or null */
	const char *number_unit; /* what follows a policy's number to make it text, or null if none will do */
};
extern const struct sandbox_type sandbox_type_plain, sandbox_type_variable, sandbox_type_network,
	sandbox_type_isolation, sandbox_type_duration, sandbox_type_size, sandbox_type_memory,
	sandbox_type_pids;
extern const struct sandbox_type sandbox_type_open_files, sandbox_type_cpus, sandbox_type_descriptor,
	sandbox_type_permit, sandbox_type_backend, sandbox_type_expectation;

enum sandbox_network { NETWORK_NONE, NETWORK_HOST };

/* Each is one bit of a set. */
enum sandbox_permit { PERMIT_DEBUGGING = 1 << 0, PERMIT_NAMESPACES = 1 << 1 };
extern const struct name sandbox_permits[];

enum sandbox_backend_name { BACKEND_NAMESPACES, BACKEND_GVISOR, BACKEND_MICROVM, BACKEND_EMULATED };

/* From the weakest to the strongest. The option takes the report's names, but for that of emulation. */
enum sandbox_isolation {
	ISOLATION_NAMESPACES,
	ISOLATION_EMULATED,
	ISOLATION_USER_KERNEL,
	ISOLATION_HARDWARE
};
extern const struct name sandbox_isolations[];

/*
 * What all the origins come to. A list has the values of every origin, in order. Any other option has at most
 * one value, from the last origin that gave it.
 */
#define SANDBOX_CHOICE(member, ...) struct sandbox_values member;
struct sandbox_choices {
	struct sandbox_origins origins;
	SANDBOX_OPTIONS(SANDBOX_CHOICE)
};

/* A row of the table, for code that handles every option alike. */
struct sandbox_option {
	struct oci_field setting; /* the policy key, and the member of struct sandbox_settings */
	size_t choice;            /* the offset of the member of struct sandbox_choices */
	const char *flag;         /* with its dashes */
	const struct sandbox_type *type;
	enum sandbox_use uses;
	const char *value; /* what the help calls the value, or null */
};
extern const struct sandbox_option sandbox_options[]; /* ends with a null flag */

/* The option with this policy key, or null. Case is ignored, as it is in a policy file. */
const struct sandbox_option *sandbox_option_find(const char *key);

/* Merges the origins, of which there is at least one, and parses each value that is not overridden. */
int sandbox_choose(struct oci_arena *arena, struct sandbox_origins origins, struct sandbox_choices *choices,
		   struct error *err);

/* Refuses a chosen option that suits none of these uses. */
int sandbox_check_use(const struct sandbox_choices *choices, enum sandbox_use uses, struct error *err);

const struct sandbox_values *sandbox_values_of(const struct sandbox_choices *choices,
					       const struct sandbox_option *option);

/* The last of an option's values, or a zeroed one. */
struct sandbox_value sandbox_chosen(struct sandbox_values values);

/*
 * These make an error that has just been set into one about an option, and return -1. The policy key becomes
 * err->path. It also heads the message, in place of any other field, and the origin then rewords it.
 * sandbox_blame_option is for when the value is not known: it takes the last origin that gave the option.
 */
int sandbox_blame(const struct sandbox_value *value, struct error *err);
int sandbox_blame_option(const struct sandbox_choices *choices, const char *key, struct error *err);

/* As fail_at and fail_errno_at, for an error about one value. */
#define fail_value(err, code, value, ...) \
	(error_set(err, code, 0, NULL, __VA_ARGS__), sandbox_blame(value, err), -1)
#define fail_errno_value(err, code, value, ...) \
	(error_set(err, code, errno, NULL, __VA_ARGS__), sandbox_blame(value, err), -1)

/* For a message that needs no label: drops the field that heads it, and sets err->path to key, or to none. */
int sandbox_blame_quietly(const char *key, struct error *err);
