libcleat_a_SOURCES += \
	src/policy/capabilities.c \
	src/policy/capabilities.h \
	src/policy/copy_up.c \
	src/policy/copy_up.h \
	src/policy/default_spec.c \
	src/policy/default_spec.h \
	src/policy/devices.c \
	src/policy/devices.h \
	src/policy/devices_host.c \
	src/policy/environment.c \
	src/policy/environment.h \
	src/policy/extensions.c \
	src/policy/extensions.h \
	src/policy/hooks.c \
	src/policy/hooks.h \
	src/policy/idmap.c \
	src/policy/idmap.h \
	src/policy/landlock.c \
	src/policy/landlock.h \
	src/policy/leniency.c \
	src/policy/leniency.h \
	src/policy/lsm.c \
	src/policy/lsm.h \
	src/policy/lsm_module.h \
	src/policy/mount.c \
	src/policy/mount.h \
	src/policy/mount_cgroup.c \
	src/policy/mount_cgroup.h \
	src/policy/mount_flags.c \
	src/policy/mount_flags.h \
	src/policy/mount_helper.c \
	src/policy/mount_options.c \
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
	src/policy/user.h

if WITH_APPARMOR
libcleat_a_SOURCES += src/policy/lsm_apparmor.c
else
libcleat_a_SOURCES += src/policy/lsm_apparmor_off.c
endif
if WITH_SELINUX
libcleat_a_SOURCES += src/policy/lsm_selinux.c
else
libcleat_a_SOURCES += src/policy/lsm_selinux_off.c
endif
