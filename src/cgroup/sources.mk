libcleat_a_SOURCES += \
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
	src/cgroup/lock.c \
	src/cgroup/lock.h \
	src/cgroup/oom.c \
	src/cgroup/path.c \
	src/cgroup/path.h \
	src/cgroup/plan.c \
	src/cgroup/plan.h \
	src/cgroup/recall.c \
	src/cgroup/record.c \
	src/cgroup/remove.c \
	src/cgroup/settings.c \
	src/cgroup/settings.h \
	src/cgroup/settings_cpu.c \
	src/cgroup/settings_io.c \
	src/cgroup/settings_memory.c \
	src/cgroup/stats.c \
	src/cgroup/stats.h \
	src/cgroup/stats_rdt.c \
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
	src/cgroup/wait.h

if WITH_SYSTEMD
libcleat_a_SOURCES += src/cgroup/systemd.c src/cgroup/systemd_bus.c
else
libcleat_a_SOURCES += src/cgroup/systemd_off.c
endif
