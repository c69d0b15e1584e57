/*
 * What a client and a keeper say to each other. The client is libcleat or `cleat sandbox --in`. A kept
 * sandbox outlives an upgrade, so the two may be of different releases. wire.h says how a message travels.
 *
 * A connection is a Unix socket of type SOCK_SEQPACKET. libcleat gets its first one by starting
 * `cleat keeper` with the other end as standard input. The first message says what that process is to do:
 *
 *   client                      keeper
 *   VALIDATE policy         ->  <- OK or ERROR, and it exits
 *   CHECK    policy         ->  <- OK or ERROR, and it exits
 *   RUN                     ->  as below, in a sandbox for this command alone; it then exits
 *   OPEN     policy [name]  ->  <- ERROR, or OK name [warnings]. The connection then leads to that sandbox.
 *                                  With a name, the process exits, and a child of it stays as the keeper.
 *                                  Without one it is the keeper, until the client hangs up or dies.
 *   ATTACH   name           ->  <- ERROR, or OK name. It hands the connection to that sandbox, and exits.
 *
 * A sandbox with a name also listens at a socket in its state folder. Every connection to a sandbox takes:
 *
 *   CONNECT, with a socket  ->  the keeper serves that socket as one more connection. It answers OK, on
 *   [confirm]                   the old connection, only if there is a field confirm
 *   CLOSE                   ->  the keeper removes the sandbox and exits, which hangs up every connection
 *   VET_REPORT path...      ->  <- OK, or ERROR if commands could change one of these paths of the host
 *   RUN, with three streams ->  <- ERROR; or OK once the program has started, and later ENDED or ERROR
 *   COPY_IN, COPY_OUT       ->  <- OK or ERROR
 *
 * CONNECT and CLOSE are single packets with no answer, so threads can share a connection for them. A
 * connection that has carried RUN or a copy belongs to that command, and takes only SIGNAL, RESIZE and KILL.
 * None of those has an answer. If the client hangs up before the last answer, the command is killed.
 *
 * Each command gets exactly one last answer, unless the keeper is killed. Every answer is a single packet, so
 * a client can leave the last one in the socket, where any number of threads can poll for it and peek at it.
 *
 * The fields of the messages, of which those in brackets may be absent:
 *
 *   RUN       policy             JSON. Beside a policy's keys it may have rows and columns for the terminal;
 *                                and, if it makes a sandbox, preset and policy
 *             [folder]           the client's current folder (only for a kept sandbox)
 *             [environment]...   the client's variables, as NAME=VALUE (only for a kept sandbox)
 *             [captures]         the client keeps the output in memory, so it needs a limit
 *             [screen]           a terminal is to have a size and CRLF, although the streams are pipes
 *             [measures]         the command is to have a cgroup if that is possible, for the peak of memory
 *   COPY_IN   from to [folder]   from is a path of the host, which starts at folder if it is relative
 *   COPY_OUT  from to [folder] [limit]
 *   SIGNAL    number [forwarded] forwarded means that it was sent to cleat, and counts as it does there
 *   RESIZE    rows columns
 *   ENDED     report outcome status wall cpu [exitCode] [signal] [peakMemory] [maxRss] [warnings]
 *                                status is cleat's exit status. Times are in nanoseconds, and sizes in bytes
 *   ERROR     code kind message [errno] [field] [remedy]
 *
 * The rules that keep releases working together: a keeper refuses a request with a higher version than its
 * own, or with a field that it does not know, as that might ask for a protection. It answers with ERROR,
 * whose form never changes. A client ignores the fields that it does not know.
 */
#pragma once

enum { PROTOCOL_VERSION = 1 };

/* These numbers are part of the protocol. */
enum protocol_type {
	PROTOCOL_OK = 1,
	PROTOCOL_ERROR = 2,
	PROTOCOL_ENDED = 3,
	PROTOCOL_VALIDATE = 4,
	PROTOCOL_CHECK = 5,
	PROTOCOL_OPEN = 6,
	PROTOCOL_ATTACH = 7,
	PROTOCOL_CONNECT = 8,
	PROTOCOL_CLOSE = 9,
	PROTOCOL_RUN = 10,
	PROTOCOL_COPY_IN = 11,
	PROTOCOL_COPY_OUT = 12,
	PROTOCOL_SIGNAL = 13,
	PROTOCOL_RESIZE = 14,
	PROTOCOL_KILL = 15,
	PROTOCOL_VET_REPORT = 16,
};

/* The command of cleat that libcleat starts. */
#define PROTOCOL_COMMAND "keeper"
