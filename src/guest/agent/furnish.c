#include "guest/agent/furnish.h"

#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/un.h>

#include "guest/agent/launch.h"
#include "protocol/desk.h"
#include "sys/fd.h"
#include "sys/file.h"

#define HOSTNAME "localhost"
#define DOCTOR DESK_FOLDER "/" DESK_DOCTOR_NAME

/* No command inherits a capability that is not in the bounding set, and the agent itself executes nothing. */
static int prepare_process(const struct guest_spec *spec, struct error *err)
{
	umask((mode_t)spec->umask);
	setsid();
	for (long number = 0; prctl(PR_CAPBSET_DROP, number, 0L, 0L, 0L) == 0;)
		number++;
	if (errno != EINVAL)
		return fail_errno(err, ERROR_SYSTEM, "cannot drop the guest's capabilities");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 || prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot shield the guest's agent");
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LAUNCH_MOST_FILES, LAUNCH_MOST_FILES }) < 0 &&
	    fd_raise_limit(&(struct rlimit){ 0 }) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot raise the guest's limit on descriptors");
	return 0;
}

/* gVisor's loopback is up from the start, and it does not let the flags be set. */
static int raise_loopback(struct error *err)
{
	struct ifreq request = { .ifr_name = "lo" };
	scoped_fd fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && ioctl(fd, SIOCGIFFLAGS, &request) == 0 && request.ifr_flags & IFF_UP)
		return 0;
	request.ifr_flags = IFF_UP | IFF_LOOPBACK;
	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot bring the guest's loopback up");
	return 0;
}

/* A rule may be for any address of 127.0.0.0/8, and two rules may name one port. */
static int listen_for_host(const struct guest_spec *spec, struct ports *ports, struct error *err)
{
	for_each(port, spec->loopback_ports) {
		if (ports_listen(ports, ROUTE_IPV4, INADDR_ANY, (uint16_t)*port) < 0 && errno != EADDRINUSE)
			return fail_errno(err, ERROR_SYSTEM, "cannot listen on the guest's port %u", *port);
		if (ports_listen(ports, ROUTE_IPV6, 0, (uint16_t)*port) < 0 && errno != EADDRINUSE &&
		    errno != EAFNOSUPPORT && errno != EADDRNOTAVAIL)
			return fail_errno(err, ERROR_SYSTEM, "cannot listen on the guest's port %u", *port);
	}
	return 0;
}

static int cover_doctors_folder(void)
{
	enum { LARGEST_DOCTOR = 64 << 20 };
	scoped_arena arena = { 0 };
	struct oci_text program;
	if (file_read(&arena, AT_FDCWD, DOCTOR, LARGEST_DOCTOR, &program) < 0 ||
	    mount("tmpfs", DESK_FOLDER, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") < 0)
		return -1;
	scoped_fd copy = open(DOCTOR, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
	return copy < 0 || fchmod(copy, 0555) < 0 ? -1 : fd_write_all(copy, program.bytes, program.length);
}

/* A socket of the host's means nothing to the guest's kernel, so the folder is made anew around one of ours.
 */
static int open_doctors_socket(struct ports *ports, struct error *err)
{
	const struct sockaddr_un address = { AF_UNIX, DESK_SOCKET };
	scoped_fd fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || cover_doctors_folder() < 0 ||
	    bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    chmod(DESK_SOCKET, 0666) < 0 || listen(fd, DESK_MOST_WAITING) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set up the doctor in the guest");
	/* gVisor cannot remount. There it is enough that the owner is our real id, which no command has. */
	if (chown(DESK_FOLDER, getuid(), (gid_t)-1) < 0 || chown(DOCTOR, getuid(), (gid_t)-1) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot protect the doctor in the guest");
	mount(NULL, DESK_FOLDER, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV, NULL);
	ports_add_doctor(ports, fd_take(&fd));
	return 0;
}

int furnish_guest(const struct guest_spec *spec, struct ports *ports, struct error *err)
{
	if (prepare_process(spec, err) < 0)
		return -1;
	if (sethostname(HOSTNAME, strlen(HOSTNAME)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set the guest's hostname");
	if (raise_loopback(err) < 0 || listen_for_host(spec, ports, err) < 0)
		return -1;
	return spec->has_doctor ? open_doctors_socket(ports, err) : 0;
}
