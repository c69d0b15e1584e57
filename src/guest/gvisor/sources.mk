cleat_guest_SOURCES += \
	%D%/arguments.c \
	%D%/arguments.h \
	%D%/bundle.c \
	%D%/bundle.h \
	%D%/filters.c \
	%D%/filters.h \
	%D%/identity.c \
	%D%/identity.h \
	%D%/inside.c \
	%D%/mounts.c \
	%D%/mounts.h \
	%D%/nest.c \
	%D%/nest.h \
	%D%/outside.c \
	%D%/repairs.c \
	%D%/repairs.h \
	%D%/terminal.c \
	%D%/terminal.h \
	%D%/tree.c \
	%D%/tree.h \
	src/config/lsm/landlock.c \
	src/sys/text/mount_table.c \
	libocispec/config.c \
	libocispec/process.c \
	libocispec/resources.c

# repairs.c embeds this library. It is loaded into programs of any glibc, so it names no version of that.
dist_noinst_DATA += %D%/preload.c
MOSTLYCLEANFILES = gvisor-preload.so
gvisor-preload.so: %D%/preload.c
	$(AM_V_CCLD)$(CC) -std=c11 -D_GNU_SOURCE -O2 -fPIC -fno-stack-protector -shared -nostdlib -s \
		-Wl,-z,noexecstack -o $@ $(srcdir)/%D%/preload.c
%D%/cleat_guest-repairs.$(OBJEXT): gvisor-preload.so
