warnings = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wundef -Wvla -Wimplicit-fallthrough \
	-Wno-missing-field-initializers

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -iquote $(srcdir)/src $(DEPS_CFLAGS) \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"'
common_cflags = -std=c11 $(warnings) -fPIE -fstack-protector-strong -fstack-clash-protection
AM_CFLAGS = $(common_cflags)
AM_LDFLAGS = -pie -Wl,-z,relro,-z,now,-z,noexecstack -Wl,--as-needed $(PACK_RELOCATIONS)
ARFLAGS = cr
if WERROR
common_cflags += -Werror
endif
if OLD_GLIBC
AM_CPPFLAGS += -isystem $(srcdir)/src/compat
endif
if SANITIZERS
AM_CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
AM_CPPFLAGS += $(FORTIFY)
endif

bin_PROGRAMS = cleat

# The layers, from the top. Each may use only those after it. cli, doctor and guest are programs.
layers = cli doctor guest diagnose sandbox supervise checkpoint container config cgroup sys lib protocol libocispec
noinst_LIBRARIES = libdiagnose.a libsandbox.a libsupervise.a libcheckpoint.a libcontainer.a libconfig.a \
	libcgroup.a libsys.a libprotocol.a libocispec.a
LDADD = $(noinst_LIBRARIES) $(DEPS_LIBS)

dist_noinst_SCRIPTS = src/check-layers src/embed-doctor src/embed-presets
check-layers:
	@$(srcdir)/src/check-layers $(srcdir) $(layers)
.PHONY: check-layers

noinst_HEADERS = src/compat/sched.h src/compat/sys/mount.h src/compat/sys/pidfd.h
include libocispec/sources.mk
include src/protocol/sources.mk
include src/lib/sources.mk
include src/sys/sources.mk
include src/cgroup/sources.mk
include src/config/sources.mk
include src/container/sources.mk
include src/checkpoint/sources.mk
include src/supervise/sources.mk
include src/sandbox/sources.mk
include src/diagnose/sources.mk
include src/doctor/sources.mk
include src/cli/sources.mk

# The doctor has to run in any root, so it is static, which rules the sanitizers out. It is not installed, but
# embedded in cleat. It has no privilege to protect, and is smaller without PIE.
noinst_PROGRAMS += cleat-doctor
cleat_doctor_CFLAGS = $(common_cflags) -ffunction-sections -fdata-sections
cleat_doctor_LDFLAGS = -static -s -Wl,--gc-sections,-z,relro,-z,noexecstack
cleat_doctor_LDADD = $(STATIC_YAJL_LIBS)
# The kernel maps the neighbours of each page that is touched. The archives that every container needs come first,
# so that their code lies together, and the sandbox's stays unmapped.
cleat_LDADD = cargo.o libsupervise.a libcontainer.a libconfig.a libcgroup.a libsys.a libocispec.a $(LDADD)
cargo.o: src/embed-doctor cleat-doctor
	$(AM_V_GEN)$(srcdir)/src/embed-doctor cleat-doctor | $(CC) $(CFLAGS) -fno-lto -x c -c -o $@ -

# cleat-guest runs as the first process of a guest, so it is static too. It reads what a guest sends, so it keeps PIE.
if WITH_GUESTS
pkglibexec_PROGRAMS = cleat-guest
include src/guest/sources.mk
cleat_guest_CFLAGS = $(common_cflags) -ffunction-sections -fdata-sections
cleat_guest_LDFLAGS = -static-pie -Wl,--gc-sections,-z,relro,-z,now,-z,noexecstack
cleat_guest_LDADD = $(STATIC_YAJL_LIBS)
endif

# `cleat --version` names the commit. A tarball carries it in a file.
commit = $$(cat $(srcdir)/.commit 2>/dev/null || \
	git --git-dir=$(srcdir)/.git rev-parse --short=12 HEAD 2>/dev/null || echo unknown)
commit.h: FORCE
	@line="#define CLEAT_COMMIT \"$(commit)\""; \
	[ "$$line" = "$$(cat $@ 2>/dev/null)" ] || echo "$$line" >$@
FORCE:
.PHONY: FORCE

dist_pkgdata_DATA = contrib/policy.schema.json
presetsdir = $(pkgdatadir)/presets
dist_presets_DATA = contrib/presets/browser.json contrib/presets/dev.json contrib/presets/judge.json
preset_texts.h: src/embed-presets $(dist_presets_DATA)
	$(AM_V_GEN)$(srcdir)/src/embed-presets $(srcdir)/contrib/presets >$@.new && mv $@.new $@

CLEANFILES = commit.h preset_texts.h

# make does these before it compiles anything.
BUILT_SOURCES = check-layers commit.h preset_texts.h

dist_man1_MANS = docs/cleat.1
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = contrib/completion/cleat

# Unit tests need no root. tests/run runs them and all the others.
unit_tests = \
	tests/unit/test_cgroup_devices \
	tests/unit/test_cgroup_plan \
	tests/unit/test_cgroup_systemd \
	tests/unit/test_cgroup_text \
	tests/unit/test_criu \
	tests/unit/test_errors \
	tests/unit/test_image \
	tests/unit/test_list \
	tests/unit/test_keeper \
	tests/unit/test_lsm \
	tests/unit/test_network_inspector \
	tests/unit/test_network_rules \
	tests/unit/test_network_services \
	tests/unit/test_oci_reader \
	tests/unit/test_oci_round_trip \
	tests/unit/test_oci_syntax \
	tests/unit/test_oci_writer \
	tests/unit/test_path \
	tests/unit/test_plan \
	tests/unit/test_rdt \
	tests/unit/test_record \
	tests/unit/test_sandbox \
	tests/unit/test_seccomp \
	tests/unit/test_seccomp_cache \
	tests/unit/test_seccomp_filter \
	tests/unit/test_supervise \
	tests/unit/test_timestamp \
	tests/unit/test_units

# The monitor is in no archive, as nothing of it may be linked into cleat.
if WITH_GUESTS
unit_tests += tests/unit/test_monitor
tests_unit_test_monitor_SOURCES = tests/unit/test_monitor.c tests/unit/stand_in.h $(monitor_sources)
endif

unit_support = \
	tests/unit/scratch.c \
	tests/unit/scratch.h \
	tests/unit/support.c \
	tests/unit/support.h

if HAVE_CMOCKA
check_LIBRARIES = libunit.a
libunit_a_SOURCES = $(unit_support)
check_PROGRAMS = $(unit_tests)
$(unit_tests): libunit.a
$(unit_tests): LDADD := libunit.a $(LDADD) $(CMOCKA_LIBS)
TESTS = $(unit_tests)
endif

EXTRA_DIST = autogen.sh README.md .clang-format .clang-tidy contrib docs tests
dist-hook:
	echo "$(commit)" >$(distdir)/.commit
	find $(distdir) \( -name .deps -o -name .dirstamp -o -name '*.o' \) -prune -exec rm -rf {} +
