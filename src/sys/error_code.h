/*
 * Every error code. Programs rely on the names and their kinds, so neither may ever change. docs/errors.md
 * shows this table, and a unit test keeps the two the same.
 */
#pragma once

/* clang-format off */
#define ERROR_CODES(X) \
	X(SYSTEM, "system-error", SYSTEM, "A system call failed, and no other code fits") \
	X(OUT_OF_MEMORY, "out-of-memory", SYSTEM, "cleat itself ran out of memory") \
	X(PROCESS_DIED, "process-died", SYSTEM, "The container's process ended during set-up, without saying why") \
	X(HOOK_FAILED, "hook-failed", SYSTEM, "A hook could not be run, failed, or ran out of time") \
	X(MOUNT_POINT_FAILED, "mount-point-failed", SYSTEM, "A missing mount point could not be made") \
	X(CRIU_FAILED, "criu-failed", SYSTEM, "CRIU could not save or restore the container") \
	\
	X(INVALID_VALUE, "invalid-value", CONFIG, "A value is malformed or out of range, and no other code fits") \
	X(BAD_USAGE, "bad-usage", CONFIG, "The command line is wrong") \
	X(INVALID_JSON, "invalid-json", CONFIG, "A file is not the JSON document that it should be") \
	X(UNKNOWN_KEY, "unknown-key", CONFIG, "A JSON object has a key that cleat does not know") \
	X(MISSING_VALUE, "missing-value", CONFIG, "A required value is absent") \
	X(CONFLICT, "conflicting-values", CONFIG, "Two settings do not go together, or one needs another") \
	X(UNSUPPORTED, "unsupported-value", CONFIG, "cleat cannot honour a setting") \
	X(UNSAFE, "unsafe-request", CONFIG, "Honouring the request would change the host, or undo a protection") \
	X(NEEDS_PRIVILEGE, "needs-privilege", CONFIG, "The config is one for root") \
	X(PATH_UNUSABLE, "path-unusable", CONFIG, "A file or folder is missing, of the wrong type, or out of reach") \
	X(PROGRAM_NOT_FOUND, "program-not-found", CONFIG, "The program to run does not exist") \
	X(INTERPRETER_NOT_FOUND, "interpreter-not-found", CONFIG, "The program exists, but its interpreter or dynamic loader does not") \
	X(SCRIPT_HAS_CRLF, "script-has-crlf", CONFIG, "The program is a script whose CRLF line ends spoil the name of its interpreter") \
	X(PROGRAM_NOT_EXECUTABLE, "program-not-executable", CONFIG, "The program cannot be executed") \
	X(CHECKPOINT_INVALID, "checkpoint-invalid", CONFIG, "A folder holds no checkpoint that this release can read") \
	X(CHECKPOINT_MISMATCH, "checkpoint-mismatch", CONFIG, "The config differs from that of the checkpoint") \
	X(WARNING, "config-warning", CONFIG, "`create` would go on, but warn of this. It is an error only to `check`") \
	\
	X(HOST, "host-unsupported", HOST, "The machine lacks or forbids something, and no other code fits") \
	X(NOT_BUILT_IN, "not-built-in", HOST, "This cleat was built without the feature") \
	X(NO_CGROUP, "cgroup-unavailable", HOST, "A cgroup or controller that is needed cannot be used") \
	X(NOT_DELEGATED, "controller-not-delegated", HOST, "The caller has a cgroup, but may not enable a controller that a limit needs") \
	X(NO_NAMESPACE, "namespace-unavailable", HOST, "A namespace cannot be created") \
	X(ID_MAP_REFUSED, "id-mapping-refused", HOST, "`newuidmap` or `newgidmap` cannot be run, or refused the id mappings") \
	X(NO_IDMAPPED_MOUNT, "idmapped-mount-unavailable", HOST, "A mount's ids cannot be mapped") \
	X(PROC_REFUSED, "proc-refused", HOST, "The kernel did not permit a new `/proc`") \
	X(NO_LSM, "lsm-unavailable", HOST, "An AppArmor profile or SELinux label cannot be applied") \
	X(NO_CRIU, "criu-unavailable", HOST, "CRIU is not installed, or cannot be run") \
	X(NO_ISOLATION, "isolation-unavailable", HOST, "No backend gives the isolation that is required") \
	X(SYSTEMD_FAILED, "systemd-failed", HOST, "systemd cannot be reached, or did not do as it was asked") \
	X(STATE_FOLDER, "state-folder-unusable", HOST, "The state folder cannot be made, written or trusted") \
	X(NO_KEEPER, "keeper-unavailable", HOST, "The library cannot start cleat, or a keeper and its client do not understand each other") \
	\
	X(STATE, "state-conflict", STATE, "The container's present state prevents this, and no other code fits") \
	X(CONTAINER_NOT_FOUND, "container-not-found", STATE, "No container has this id") \
	X(CONTAINER_EXISTS, "container-exists", STATE, "A container has this id already") \
	X(WRONG_STATUS, "wrong-status", STATE, "The container's status, such as `stopped`, does not allow this") \
	X(CONTAINER_STUCK, "container-stuck", STATE, "The container's processes do not end, freeze or thaw") \
	X(CGROUP_IN_USE, "cgroup-in-use", STATE, "The cgroup belongs to someone else") \
	X(BELOW_USAGE, "limit-below-usage", STATE, "The container uses more than the new limit") \
	X(PORT_IN_USE, "port-in-use", STATE, "A port of the host that is to be published is taken") \
	X(RECORD_UNREADABLE, "record-unreadable", STATE, "The container's state is damaged, or was written by a later release or another runtime") \
	X(NOT_OWNER, "not-owner", STATE, "The container is another user's") \
	X(INTERRUPTED, "interrupted", STATE, "A signal asked cleat to end") \
	X(SANDBOX_CLOSED, "sandbox-closed", STATE, "The sandbox has been closed, or its keeper was killed")
/* clang-format on */

#define ERROR_CONSTANT(constant, name, kind, meaning) ERROR_##constant,
enum error_code { ERROR_CODES(ERROR_CONSTANT) ERROR_CODE_COUNT };
#undef ERROR_CONSTANT

/* What the user has to put right. Each code belongs to one kind. */
enum error_kind {
	ERROR_KIND_SYSTEM, /* a system call failed, for a reason that fits none of the others */
	ERROR_KIND_CONFIG, /* the request */
	ERROR_KIND_HOST,   /* the machine */
	ERROR_KIND_STATE,  /* the container's state, which does not allow this */
};
