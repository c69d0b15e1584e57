AC_PREREQ([2.69])
AC_INIT([cleat], [0.1.0])
AC_CONFIG_SRCDIR([src/sys/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

dnl cleat's time goes to the kernel, so -O2 gains little, and its larger code adds to the RSS.
: "${CFLAGS=-g -Os}"
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AS_IF([test -z "$OBJCOPY"], [AC_MSG_ERROR([objcopy is missing: install binutils])])
AC_SYS_LARGEFILE

PKG_CHECK_MODULES([DEPS], [yajl >= 2.1 libseccomp >= 2.5 libcap >= 2.31])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CHECK_FUNC([close_range], [], [AC_MSG_ERROR([cleat needs glibc 2.34 or later])])
AC_CHECK_HEADER([linux/landlock.h], [], [AC_MSG_ERROR([cleat needs the headers of Linux 5.13 or later])])

dnl The doctor is a static program.
AC_SUBST([STATIC_YAJL_LIBS], ["$($PKG_CONFIG --libs-only-L yajl) -lyajl_s"])
AC_MSG_CHECKING([for static libc and yajl])
saved_libs=$LIBS
LIBS="-static $STATIC_YAJL_LIBS"
AC_LINK_IFELSE([AC_LANG_CALL([], [yajl_alloc])], [AC_MSG_RESULT([yes])],
	[AC_MSG_ERROR([libc.a or libyajl_s.a is missing: install libc6-dev and libyajl-dev])])
LIBS=$saved_libs

dnl glibc 2.36 added the new mount API, pidfds and CLONE_NEWTIME. src/compat supplies them before that.
AC_CHECK_FUNC([mount_setattr])
AM_CONDITIONAL([OLD_GLIBC], [test "$ac_cv_func_mount_setattr" != yes])

dnl Packed relocations leave the loader less to map. glibc reads them from 2.36, and an older linker only warns.
saved_ldflags=$LDFLAGS
LDFLAGS="$LDFLAGS -Wl,--fatal-warnings,-z,pack-relative-relocs"
AS_IF([test "$ac_cv_func_mount_setattr" = yes],
	[AC_LINK_IFELSE([AC_LANG_PROGRAM()], [AC_SUBST([PACK_RELOCATIONS], [-Wl,-z,pack-relative-relocs])])])
LDFLAGS=$saved_ldflags

dnl CLEAT_OPTIONAL(NAME, CONDITIONAL, HEADER, DEBIAN-PACKAGE)
dnl These libraries are loaded on first use, so only their headers are needed. None is left out silently.
AC_DEFUN([CLEAT_OPTIONAL], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave $1 support out])])
	AS_IF([test "$with_$1" != no], [AC_CHECK_HEADER([$3], [],
		[AC_MSG_ERROR([$3 is missing: install $4, or pass --without-$1])])])
	AM_CONDITIONAL([$2], [test "$with_$1" != no])])
CLEAT_OPTIONAL([systemd], [WITH_SYSTEMD], [systemd/sd-bus.h], [libsystemd-dev])
CLEAT_OPTIONAL([apparmor], [WITH_APPARMOR], [sys/apparmor.h], [libapparmor-dev])
CLEAT_OPTIONAL([selinux], [WITH_SELINUX], [selinux/selinux.h], [libselinux1-dev])
CLEAT_OPTIONAL([cares], [WITH_CARES], [ares.h], [libc-ares-dev])

dnl CRIU is a program that is looked for when it is needed, so nothing of it is needed here.
AC_ARG_WITH([criu], [AS_HELP_STRING([--without-criu], [leave checkpoint and restore out])])
AM_CONDITIONAL([WITH_CRIU], [test "$with_criu" != no])

dnl So are runsc, QEMU and virtiofsd.
AC_ARG_WITH([guests], [AS_HELP_STRING([--without-guests], [leave the sandbox's gvisor and microvm backends out])])
AM_CONDITIONAL([WITH_GUESTS], [test "$with_guests" != no])

dnl A newer compiler's new warning must not break a user's build.
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors, for development])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan, for tests])])
AM_CONDITIONAL([SANITIZERS], [test "$enable_sanitizers" = yes])

dnl Fortify needs optimisation, and some compilers set a level of their own.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined _FORTIFY_SOURCE || !defined __OPTIMIZE__
#error
#endif
]])], [AC_SUBST([FORTIFY], [-D_FORTIFY_SOURCE=2])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
