warnings = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wundef -Wvla -Wimplicit-fallthrough \
	-Wno-missing-field-initializers

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -iquote $(srcdir)/src $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 $(warnings) -fPIE -fstack-protector-strong -fstack-clash-protection
AM_LDFLAGS = -pie -Wl,-z,relro,-z,now,-z,noexecstack -Wl,--as-needed
ARFLAGS = cr
if WERROR
AM_CFLAGS += -Werror
endif
if SANITIZERS
AM_CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
AM_CPPFLAGS += $(FORTIFY)
endif

bin_PROGRAMS = cleat
noinst_LIBRARIES = libcleat.a libocispec.a
LDADD = libcleat.a libocispec.a $(DEPS_LIBS)

libocispec_a_SOURCES = \
	libocispec/arena.c \
	libocispec/arena.h \
	libocispec/config.c \
	libocispec/config.h \
	libocispec/document.h \
	libocispec/features.c \
	libocispec/features.h \
	libocispec/keys.c \
	libocispec/keys.h \
	libocispec/layout.c \
	libocispec/layout.h \
	libocispec/process.c \
	libocispec/process.h \
	libocispec/reader.c \
	libocispec/resources.c \
	libocispec/resources.h \
	libocispec/schema.h \
	libocispec/state.c \
	libocispec/state.h \
	libocispec/syntax.c \
	libocispec/syntax.h \
	libocispec/tree.c \
	libocispec/tree.h \
	libocispec/types.c \
	libocispec/types.h \
	libocispec/unicode.c \
	libocispec/unicode.h \
	libocispec/writer.c \
	libocispec/writer.h

libcleat_a_SOURCES = \
	src/cgroup/apply.c \
	src/cgroup/apply.h \
	src/cgroup/cgroup.h \
	src/cgroup/claim.c \
	src/cgroup/controllers.c \
	src/cgroup/create.c \
	src/cgroup/devices.c \
	src/cgroup/devices.h \
	src/cgroup/devices_bpf.c \
	src/cgroup/devices_v1.c \
	src/cgroup/dir.c \
	src/cgroup/dir.h \
	src/cgroup/entry.c \
	src/cgroup/entry.h \
	src/cgroup/freezer.c \
	src/cgroup/freezer.h \
	src/cgroup/host.c \
	src/cgroup/kill.c \
	src/cgroup/layout.c \
	src/cgroup/layout.h \
	src/cgroup/oom.c \
	src/cgroup/path.c \
	src/cgroup/path.h \
	src/cgroup/plan.c \
	src/cgroup/plan.h \
	src/cgroup/record.c \
	src/cgroup/remove.c \
	src/cgroup/settings.c \
	src/cgroup/settings.h \
	src/cgroup/settings_cpu.c \
	src/cgroup/settings_io.c \
	src/cgroup/settings_memory.c \
	src/cgroup/stats.c \
	src/cgroup/stats.h \
	src/cgroup/systemd.h \
	src/cgroup/systemd_bus.h \
	src/cgroup/systemd_properties.c \
	src/cgroup/systemd_scope.c \
	src/cgroup/systemd_scope.h \
	src/cgroup/systemd_variant.c \
	src/cgroup/text.c \
	src/cgroup/text.h \
	src/cgroup/tree.c \
	src/cgroup/tree.h \
	src/cgroup/update.c \
	src/cgroup/usage.c \
	src/cgroup/usage.h \
	src/cgroup/wait.c \
	src/cgroup/wait.h \
	src/checkpoint/criu.h \
	src/checkpoint/manifest.c \
	src/checkpoint/manifest.h \
	src/checkpoint/mounts.c \
	src/checkpoint/mounts.h \
	src/checkpoint/protobuf.c \
	src/checkpoint/protobuf.h \
	src/checkpoint/rpc.c \
	src/checkpoint/rpc.h \
	src/checkpoint/streams.c \
	src/checkpoint/streams.h \
	src/diagnose/check.h \
	src/diagnose/check_bundle.c \
	src/diagnose/check_host.c \
	src/diagnose/check_json.c \
	src/diagnose/explain.c \
	src/diagnose/explain.h \
	src/diagnose/explain_json.c \
	src/diagnose/obstacles.c \
	src/diagnose/obstacles.h \
	src/diagnose/probes.c \
	src/diagnose/probes.h \
	src/diagnose/problems.c \
	src/diagnose/problems.h \
	src/diagnose/trial.c \
	src/diagnose/trial.h \
	src/diagnose/weaknesses.c \
	src/lifecycle/bundle.c \
	src/lifecycle/bundle.h \
	src/lifecycle/channel.c \
	src/lifecycle/channel.h \
	src/lifecycle/checkpoint.c \
	src/lifecycle/checkpoint.h \
	src/lifecycle/checkpoint_session.c \
	src/lifecycle/checkpoint_session.h \
	src/lifecycle/container.h \
	src/lifecycle/control.c \
	src/lifecycle/create.c \
	src/lifecycle/create.h \
	src/lifecycle/destroy.c \
	src/lifecycle/destroy.h \
	src/lifecycle/exec.c \
	src/lifecycle/exec_spec.c \
	src/lifecycle/exec_spec.h \
	src/lifecycle/gate.c \
	src/lifecycle/gate.h \
	src/lifecycle/init.c \
	src/lifecycle/init.h \
	src/lifecycle/launch.c \
	src/lifecycle/launch.h \
	src/lifecycle/notify.c \
	src/lifecycle/notify.h \
	src/lifecycle/process.c \
	src/lifecycle/process.h \
	src/lifecycle/query.c \
	src/lifecycle/record.c \
	src/lifecycle/record.h \
	src/lifecycle/relay.c \
	src/lifecycle/relay.h \
	src/lifecycle/restore.c \
	src/lifecycle/restore_network.c \
	src/lifecycle/restore_network.h \
	src/lifecycle/restore_worker.c \
	src/lifecycle/restore_worker.h \
	src/lifecycle/runtime.c \
	src/lifecycle/runtime.h \
	src/lifecycle/slice.c \
	src/lifecycle/slice.h \
	src/lifecycle/start.c \
	src/lifecycle/status.c \
	src/lifecycle/status.h \
	src/lifecycle/store.c \
	src/lifecycle/store.h \
	src/lifecycle/supervise.c \
	src/lifecycle/supervise.h \
	src/lifecycle/tiny_init.c \
	src/lifecycle/tiny_init.h \
	src/lifecycle/update.c \
	src/lifecycle/watch.c \
	src/lifecycle/watch.h \
	src/policy/capabilities.c \
	src/policy/capabilities.h \
	src/policy/copy_up.c \
	src/policy/copy_up.h \
	src/policy/default_spec.c \
	src/policy/default_spec.h \
	src/policy/devices.c \
	src/policy/devices.h \
	src/policy/environment.c \
	src/policy/environment.h \
	src/policy/hooks.c \
	src/policy/hooks.h \
	src/policy/idmap.c \
	src/policy/idmap.h \
	src/policy/landlock.c \
	src/policy/landlock.h \
	src/policy/lsm.c \
	src/policy/lsm.h \
	src/policy/lsm_module.h \
	src/policy/mount.c \
	src/policy/mount.h \
	src/policy/mount_cgroup.c \
	src/policy/mount_cgroup.h \
	src/policy/mount_plan.c \
	src/policy/mount_plan.h \
	src/policy/mount_target.c \
	src/policy/mount_target.h \
	src/policy/namespaces.c \
	src/policy/namespaces.h \
	src/policy/net_devices.c \
	src/policy/net_devices.h \
	src/policy/plan.c \
	src/policy/plan.h \
	src/policy/program.c \
	src/policy/program.h \
	src/policy/rdt.c \
	src/policy/rdt.h \
	src/policy/rlimits.c \
	src/policy/rlimits.h \
	src/policy/rootfs.c \
	src/policy/rootfs.h \
	src/policy/rootfs_enter.c \
	src/policy/rootfs_plan.c \
	src/policy/rootfs_restrict.c \
	src/policy/rootfs_sources.c \
	src/policy/scheduling.c \
	src/policy/scheduling.h \
	src/policy/seccomp.c \
	src/policy/seccomp.h \
	src/policy/seccomp_abi.c \
	src/policy/seccomp_abi.h \
	src/policy/seccomp_cache.c \
	src/policy/seccomp_cache.h \
	src/policy/seccomp_compile.c \
	src/policy/seccomp_compile.h \
	src/policy/seccomp_conditions.c \
	src/policy/seccomp_conditions.h \
	src/policy/seccomp_program.c \
	src/policy/seccomp_program.h \
	src/policy/supervision.c \
	src/policy/supervision.h \
	src/policy/sysctl.c \
	src/policy/sysctl.h \
	src/policy/terminal.c \
	src/policy/terminal.h \
	src/policy/tree.c \
	src/policy/tree.h \
	src/policy/user.c \
	src/policy/user.h \
	src/sandbox/result.c \
	src/sandbox/result.h \
	src/sandbox/sandbox.c \
	src/sandbox/sandbox.h \
	src/sandbox/settings.c \
	src/sandbox/settings.h \
	src/sandbox/spec.c \
	src/sandbox/spec.h \
	src/sandbox/syscalls.c \
	src/sandbox/syscalls.h \
	src/sandbox/view.c \
	src/sandbox/view.h \
	src/sys/command.c \
	src/sys/command.h \
	src/sys/error.c \
	src/sys/error.h \
	src/sys/fd.c \
	src/sys/fd.h \
	src/sys/file.c \
	src/sys/file.h \
	src/sys/host.c \
	src/sys/host.h \
	src/sys/json_file.c \
	src/sys/json_file.h \
	src/sys/json_member.c \
	src/sys/json_member.h \
	src/sys/library.c \
	src/sys/library.h \
	src/sys/log.c \
	src/sys/log.h \
	src/sys/mount_table.c \
	src/sys/mount_table.h \
	src/sys/names.c \
	src/sys/names.h \
	src/sys/netlink.c \
	src/sys/netlink.h \
	src/sys/number.c \
	src/sys/number.h \
	src/sys/path.c \
	src/sys/path.h \
	src/sys/procfs.c \
	src/sys/procfs.h \
	src/sys/remap.c \
	src/sys/remap.h \
	src/sys/root.c \
	src/sys/root.h \
	src/sys/self.c \
	src/sys/self.h \
	src/sys/task.c \
	src/sys/task.h \
	src/sys/timestamp.c \
	src/sys/timestamp.h \
	src/sys/units.c \
	src/sys/units.h \
	src/sys/unix_socket.c \
	src/sys/unix_socket.h

cleat_SOURCES = \
	src/cli/cmd_check.c \
	src/cli/cmd_checkpoint.c \
	src/cli/cmd_checkpoint.h \
	src/cli/cmd_complete.c \
	src/cli/cmd_create.c \
	src/cli/cmd_delete.c \
	src/cli/cmd_events.c \
	src/cli/cmd_exec.c \
	src/cli/cmd_explain.c \
	src/cli/cmd_features.c \
	src/cli/cmd_help.c \
	src/cli/cmd_kill.c \
	src/cli/cmd_list.c \
	src/cli/cmd_pause.c \
	src/cli/cmd_ps.c \
	src/cli/cmd_restore.c \
	src/cli/cmd_resume.c \
	src/cli/cmd_run.c \
	src/cli/cmd_sandbox.c \
	src/cli/cmd_spec.c \
	src/cli/cmd_start.c \
	src/cli/cmd_state.c \
	src/cli/cmd_update.c \
	src/cli/command.h \
	src/cli/command_line.c \
	src/cli/command_line.h \
	src/cli/commands.c \
	src/cli/complete.h \
	src/cli/descriptors.c \
	src/cli/descriptors.h \
	src/cli/foreground.c \
	src/cli/foreground.h \
	src/cli/help.c \
	src/cli/help.h \
	src/cli/launch.h \
	src/cli/main.c \
	src/cli/option_values.c \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/output.c \
	src/cli/output.h \
	src/cli/ps_table.c \
	src/cli/ps_table.h \
	src/cli/report.c \
	src/cli/report.h \
	src/cli/signal_name.c \
	src/cli/signal_name.h \
	src/cli/text.c \
	src/cli/text.h

if WITH_SYSTEMD
libcleat_a_SOURCES += src/cgroup/systemd.c src/cgroup/systemd_bus.c
else
libcleat_a_SOURCES += src/cgroup/systemd_off.c
endif
if WITH_APPARMOR
libcleat_a_SOURCES += src/policy/lsm_apparmor.c
else
libcleat_a_SOURCES += src/policy/lsm_apparmor_off.c
endif
if WITH_CRIU
libcleat_a_SOURCES += src/checkpoint/criu.c
else
libcleat_a_SOURCES += src/checkpoint/criu_off.c
endif
if WITH_SELINUX
libcleat_a_SOURCES += src/policy/lsm_selinux.c
else
libcleat_a_SOURCES += src/policy/lsm_selinux_off.c
endif

# `cleat --version` names the commit. A tarball carries it in a file.
commit = $$(cat $(srcdir)/.commit 2>/dev/null || \
	git --git-dir=$(srcdir)/.git rev-parse --short=12 HEAD 2>/dev/null || echo unknown)
BUILT_SOURCES = commit.h
commit.h: FORCE
	@line="#define CLEAT_COMMIT \"$(commit)\""; \
	[ "$$line" = "$$(cat $@ 2>/dev/null)" ] || echo "$$line" >$@
FORCE:
.PHONY: FORCE
CLEANFILES = commit.h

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
	tests/unit/test_image \
	tests/unit/test_lsm \
	tests/unit/test_oci_reader \
	tests/unit/test_oci_round_trip \
	tests/unit/test_oci_syntax \
	tests/unit/test_oci_writer \
	tests/unit/test_plan \
	tests/unit/test_rdt \
	tests/unit/test_record \
	tests/unit/test_sandbox \
	tests/unit/test_seccomp \
	tests/unit/test_seccomp_cache \
	tests/unit/test_seccomp_filter \
	tests/unit/test_timestamp \
	tests/unit/test_units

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
