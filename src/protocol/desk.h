/*
 * What the doctor, inside a sandbox, and the keeper's desk say to each other. Both come from one binary, so
 * they are always of the same release. Any program in the sandbox can connect, so the desk trusts nothing.
 *
 * The doctor connects to DESK_SOCKET, a Unix stream socket, and sends one line that ends with a newline. The
 * desk sends one JSON object and a newline, and hangs up. No descriptor travels. The desk hangs up without
 * an answer on a client that takes more than DESK_PATIENCE_MS, and further clients wait meanwhile. Under
 * `cleat run` there is no keeper, and so no socket.
 *
 *   doctor                                       desk
 *   status                                   ->  <- the status, as below
 *   request TAB KIND TAB TARGET TAB REASON   ->  <- {"recorded": true}
 *   anything else, or one request too many   ->  <- {"error": "a sentence"}
 *
 * KIND is one of DESK_REQUEST_KINDS. TARGET must not be empty, and REASON may be. The desk passes both
 * through text_escape. A request with the kind and target of an earlier one only adds to its count.
 *
 * Every key of the status is always there. All paths are the sandbox's own.
 *
 *   backend      as --backend names it
 *   isolation    as in the report
 *   kept         a boolean
 *   limits       {"sandbox": LIMITS, "command": LIMITS}. The second is for the command that asks. It is null
 *                in a one-off sandbox, whose limits are its command's, and if the desk cannot tell who asks
 *   shares       [{"path", "writable"}] in the order of mounting, so the last that holds a path decides.
 *                The system's folders are among them, but /tmp, /var/tmp and /dev/shm are not
 *   hidden       [PATH]. A share may lie inside one, and then shows
 *   devices      [PATH], beyond those that every sandbox has
 *   network      {"mode": "none", "host" or "filtered", "allow": [RULE], "published": [PORT],
 *                "upstreamProxy": a boolean}. A rule is text for rule_parse. A port is the one inside
 *   permits      [NAME]
 *   variables    [NAME], of the asking command if that is known, and otherwise of the sandbox
 *   expect       [{"kind", "target"}], where the kind is one of DESK_CHECK_KINDS
 *   requests     [{"kind", "target", "reason", "count"}], from the sandbox's whole life
 *
 * LIMITS has the keys timeoutSeconds, cpuSeconds, memoryBytes, pids and outputBytes. Each is null if there is
 * no such limit, and otherwise {"limit": NUMBER, "left": NUMBER or null for unknown}. Seconds have fractions.
 */
#pragma once

#define DESK_FOLDER "/run/cleat"
#define DESK_DOCTOR_NAME "doctor"
#define DESK_SOCKET_NAME "socket"
#define DESK_SOCKET DESK_FOLDER "/" DESK_SOCKET_NAME

#define DESK_STATUS "status"
#define DESK_REQUEST "request"

/*
 * The targets that `expect` lets through: for host, what destination_parse takes; for path, an absolute path;
 * for program, any text; for env, a name with no "="; and for port, what port_parse takes.
 */
#define DESK_CHECK_KINDS "host", "path", "program", "env", "port"
#define DESK_REQUEST_KINDS DESK_CHECK_KINDS, "limit", "permit", "other"

enum {
	DESK_TARGET_LONGEST = 300, /* in bytes, as are the next two */
	DESK_REASON_LONGEST = 500,
	DESK_LINE_LONGEST = 1024, /* with its newline */
	DESK_REQUESTS_MOST = 128, /* different ones, in a sandbox's life */
	DESK_PATIENCE_MS = 2000,
	DESK_MOST_WAITING = 32, /* connections that the desk has yet to accept */
};
