#include "sandbox/why/noise.h"

#include <fnmatch.h>
#include <stddef.h>

#include "sys/text/names.h"

/* A star stands for slashes too. */
/* clang-format off */
static const char *const patterns[] = {
	/* the C library, and name look-ups, for which the network's entries are the better hint */
	"/etc/ld.so.*", "/etc/nsswitch.conf", "/etc/host.conf", "/etc/gai.conf", "/etc/resolv.conf",
	"/etc/locale.*", "/etc/default/*", "*/run/nscd/*", "*/run/systemd/*",
	/* certificates, which come with --allow */
	"/etc/ssl/cert*", "/etc/ca-certificates*", "/etc/pki/ca-trust*", "/etc/pki/tls/cert*", "/etc/gnutls*",
	"/etc/gcrypt*", "/etc/pkcs11*",
	/* facts about the machine */
	"/sys", "/sys/*", "/etc/machine-id", "/etc/hostname", "/etc/timezone", "/etc/*-release",
	"/etc/debian_version", "/etc/fstab", "/etc/selinux*", "/etc/login.defs", "/etc/shells", "/.dockerenv",
	"/run/.containerenv", "/etc/mime.types", "/etc/magic*",
	/* logs and buses */
	"/dev/log", "*/dbus/*", "*/run/utmp", "/var/log/?tmp",
	/* what shells and interpreters read at every start */
	"/etc/profile*", "/etc/bash*", "/etc/zsh/*", "*/.profile", "*/.bash*", "*/.z*rc", "*inputrc",
	"*/.terminfo*", "*_history", "/etc/python*", "/etc/perl*", "/etc/gitattributes",
	/* caches */
	"*/__pycache__*", "*/.cache", "*/.cache/*", "/var/cache/*", "*/.uuid*",
};
/* clang-format on */

bool noise_has_path(const char *path)
{
	for (size_t i = 0; i < COUNT(patterns); i++)
		if (fnmatch(patterns[i], path, 0) == 0)
			return true;
	return false;
}
