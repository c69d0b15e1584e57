# libcleat. The program does not link it: the two share only protocol/wire.c.
# The file's name is the soname, then the count of releases that added functions, then that of fixes since.
library_file = libcleat.so.1.0.0

include_HEADERS = %D%/cleat.h
dist_noinst_DATA = %D%/cleat.pc.in %D%/libcleat.map

# Without libtool, automake links a shared library as if it were a program.
noinst_PROGRAMS = libcleat.so.1
libcleat_so_1_SOURCES = \
	%D%/call.c \
	%D%/call.h \
	%D%/check.c \
	%D%/connection.c \
	%D%/connection.h \
	%D%/copy.c \
	%D%/descriptor.c \
	%D%/descriptor.h \
	%D%/error.c \
	%D%/error.h \
	%D%/process.c \
	%D%/process.h \
	%D%/program.c \
	%D%/program.h \
	%D%/result.c \
	%D%/result.h \
	%D%/run.c \
	%D%/sandbox.c \
	%D%/sandbox.h \
	%D%/streams.c \
	%D%/streams.h \
	src/protocol/wire.c
libcleat_so_1_CPPFLAGS = $(AM_CPPFLAGS) -DINSTALLED_PROGRAM='"$(bindir)/cleat"'
libcleat_so_1_CFLAGS = $(AM_CFLAGS) -fPIC
libcleat_so_1_LDFLAGS = -shared -Wl,-soname,libcleat.so.1 -Wl,--version-script=$(srcdir)/%D%/libcleat.map \
	-Wl,-z,relro,-z,now,-z,noexecstack
libcleat_so_1_LDADD =
EXTRA_libcleat_so_1_DEPENDENCIES = %D%/libcleat.map

# A new run of configure may have changed bindir.
$(libcleat_so_1_OBJECTS): Makefile

# The archive has one object, so that the names which our files share can be hidden from a program's own.
lib_LIBRARIES = libcleat.a
libcleat_a_SOURCES =
libcleat_a_LIBADD = libcleat.o
libcleat.o: $(libcleat_so_1_OBJECTS)
	$(AM_V_GEN)$(CC) -r -nostdlib -o libcleat-open.o $(libcleat_so_1_OBJECTS)
	$(AM_V_at)$(OBJCOPY) --wildcard --keep-global-symbol='cleat_*' libcleat-open.o $@

# cleat.pc is written here, not at build time, so that it follows `make install prefix=...`.
pkgconfigdir = $(libdir)/pkgconfig
install-exec-local: libcleat.so.1
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)'
	$(INSTALL_PROGRAM) libcleat.so.1 '$(DESTDIR)$(libdir)/$(library_file)'
	ln -sf $(library_file) '$(DESTDIR)$(libdir)/libcleat.so.1'
	ln -sf libcleat.so.1 '$(DESTDIR)$(libdir)/libcleat.so'
	sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' \
		-e 's|@version[@]|$(VERSION)|' $(srcdir)/%D%/cleat.pc.in >'$(DESTDIR)$(pkgconfigdir)/cleat.pc'
	chmod 644 '$(DESTDIR)$(pkgconfigdir)/cleat.pc'

uninstall-local:
	rm -f '$(DESTDIR)$(libdir)/$(library_file)' '$(DESTDIR)$(libdir)/libcleat.so.1' \
		'$(DESTDIR)$(libdir)/libcleat.so' '$(DESTDIR)$(pkgconfigdir)/cleat.pc'
