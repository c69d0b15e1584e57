#include "cgroup/devices/bpf.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/text/names.h"

/* By this name an update tells our program from those of systemd and others. */
#define PROGRAM_NAME "cleat_devices"

enum { RESULT = BPF_REG_0, CONTEXT = BPF_REG_1, WANTED = BPF_REG_2, DEVICE = BPF_REG_3, SCRATCH = BPF_REG_4 };
enum { MOST_PROGRAMS = 64 }; /* the kernel's limit for one cgroup */

#define LOAD(to, member) \
	{ \
		BPF_LDX | BPF_MEM | BPF_W, to, CONTEXT, offsetof(struct bpf_cgroup_dev_ctx, member), 0 \
	}
#define WITH_NUMBER(operation, to, number) \
	{ \
		BPF_ALU | (operation) | BPF_K, to, 0, 0, (int32_t)(number) \
	}
#define WITH_REGISTER(operation, to, from) \
	{ \
		BPF_ALU | (operation) | BPF_X, to, from, 0, 0 \
	}

/*
 * The start of every program. It puts the requested access into WANTED, laid out like a row's allowed bits,
 * and the device's major and minor numbers together into DEVICE.
 */
static const struct bpf_insn prologue[] = {
	LOAD(SCRATCH, access_type),
	WITH_REGISTER(BPF_MOV, WANTED, SCRATCH),
	WITH_NUMBER(BPF_RSH, WANTED, 16),
	WITH_NUMBER(BPF_AND, SCRATCH, BPF_DEVCG_DEV_CHAR),
	{ BPF_JMP | BPF_JEQ | BPF_K, SCRATCH, 0, 1, 0 },
	WITH_NUMBER(BPF_LSH, WANTED, DEVICE_CHAR_SHIFT),
	LOAD(DEVICE, major),
	WITH_NUMBER(BPF_LSH, DEVICE, DEVICE_MINOR_BITS),
	LOAD(SCRATCH, minor),
	WITH_REGISTER(BPF_OR, DEVICE, SCRATCH),
};

static void emit(struct oci_arena *arena, struct cgroup_program *program, const struct bpf_insn *code,
		 size_t count)
{
	for (size_t i = 0; i < count; i++)
		list_add(arena, program, code[i]);
}

enum { VERDICT_LENGTH = 5 };

/*
 * Emits "if the device matches row, return whether row allows all that is wanted". There is one branch for
 * each row, and it tests a scratch register. That keeps the work of the kernel's verifier linear in the
 * number of rows.
 */
static void emit_row(struct oci_arena *arena, struct cgroup_program *program, const struct cgroup_device *row)
{
	const uint32_t minors = (1U << DEVICE_MINOR_BITS) - 1;
	uint32_t mask = (row->major == DEVICE_ANY ? 0 : ~minors) | (row->minor == DEVICE_ANY ? 0 : minors);
	uint32_t device = (row->major << DEVICE_MINOR_BITS | (row->minor & minors)) & mask;
	const struct bpf_insn match[] = {
		WITH_REGISTER(BPF_MOV, SCRATCH, DEVICE),
		WITH_NUMBER(BPF_XOR, SCRATCH, device),
		WITH_NUMBER(BPF_AND, SCRATCH, mask),
		{ BPF_JMP | BPF_JNE | BPF_K, SCRATCH, 0, VERDICT_LENGTH, 0 },
	};
	/*
	 * This gives 1 if no forbidden bit is wanted, without a branch: only 0 minus 1 has the top bit set.
	 */
	const struct bpf_insn verdict[VERDICT_LENGTH] = {
		WITH_REGISTER(BPF_MOV, RESULT, WANTED),
		WITH_NUMBER(BPF_AND, RESULT, ~row->allowed & INT32_MAX),
		WITH_NUMBER(BPF_SUB, RESULT, 1),
		WITH_NUMBER(BPF_RSH, RESULT, 31),
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	if (mask)
		emit(arena, program, match, COUNT(match));
	emit(arena, program, verdict, VERDICT_LENGTH);
}

struct cgroup_program cgroup_devices_bpf_compile(struct oci_arena *arena, const struct cgroup_devices *table)
{
	struct cgroup_program program = { 0 };
	emit(arena, &program, prologue, COUNT(prologue));
	for_each(row, *table)
		emit_row(arena, &program, row);
	return program;
}

/* The kernel wants every byte that a command does not use to be zero, which no initialiser promises. */
static union bpf_attr *attr_new(struct oci_arena *arena)
{
	return oci_new(arena, union bpf_attr, 1);
}

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static int program_link(struct oci_arena *arena, enum bpf_cmd command, int cgroup, int program)
{
	union bpf_attr *attr = attr_new(arena);
	attr->target_fd = (uint32_t)cgroup;
	attr->attach_bpf_fd = (uint32_t)program;
	attr->attach_type = BPF_CGROUP_DEVICE;
	/*
	 * With ALLOW_MULTI, a program that the container attaches to a cgroup below runs as well as this one,
	 * and so can only forbid more.
	 */
	attr->attach_flags = command == BPF_PROG_ATTACH ? BPF_F_ALLOW_MULTI : 0;
	return bpf(command, attr);
}

static int program_attach(struct oci_arena *arena, int cgroup, const struct cgroup_devices *table)
{
	struct cgroup_program code = cgroup_devices_bpf_compile(arena, table);
	union bpf_attr *attr = attr_new(arena);
	attr->prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
	attr->insns = (uintptr_t)code.items;
	attr->insn_cnt = (uint32_t)code.count;
	attr->license = (uintptr_t) "";
	memcpy(attr->prog_name, PROGRAM_NAME, sizeof(PROGRAM_NAME));

	scoped_fd program = -1;
	/* The load fails with EAGAIN if a signal interrupts the verifier. */
	do
		program = bpf(BPF_PROG_LOAD, attr);
	while (program < 0 && errno == EAGAIN);
	return program < 0 ? -1 : program_link(arena, BPF_PROG_ATTACH, cgroup, program);
}

static int program_detach_if_ours(struct oci_arena *arena, int cgroup, uint32_t id)
{
	union bpf_attr *attr = attr_new(arena);
	attr->prog_id = id;
	scoped_fd program = bpf(BPF_PROG_GET_FD_BY_ID, attr);
	/* A program that has gone, or that an LSM hides because another domain loaded it, is left alone. */
	if (program < 0)
		return errno == ENOENT || errno == EACCES ? 0 : -1;

	struct bpf_prog_info *info = oci_new(arena, struct bpf_prog_info, 1);
	attr = attr_new(arena);
	attr->info.bpf_fd = (uint32_t)program;
	attr->info.info_len = sizeof(*info);
	attr->info.info = (uintptr_t)info;
	if (bpf(BPF_OBJ_GET_INFO_BY_FD, attr) < 0)
		return -1;
	if (strcmp(info->name, PROGRAM_NAME) != 0)
		return 0;
	return program_link(arena, BPF_PROG_DETACH, cgroup, program);
}

static bool allows_everything(const struct cgroup_devices *table)
{
	for_each(row, *table)
		if (row->allowed != DEVICE_EVERYTHING)
			return false;
	return true;
}

static int fail_attach(const char *folder, struct error *err)
{
	suggest(err, "device rules on cgroup v2 need CAP_SYS_ADMIN and a kernel with CONFIG_CGROUP_BPF");
	return fail_errno_at(err, ERROR_NO_CGROUP, DEVICES_FIELD, "cannot attach the filter to %s", folder);
}

int cgroup_devices_bpf_set(struct oci_arena *arena, const char *folder, bool is_new,
			   const struct cgroup_devices *table, struct error *err)
{
	scoped_fd cgroup = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (cgroup < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open cgroup %s", folder);

	uint32_t old[MOST_PROGRAMS] = { 0 };
	union bpf_attr *attr = attr_new(arena);
	attr->query.target_fd = (uint32_t)cgroup;
	attr->query.attach_type = BPF_CGROUP_DEVICE;
	attr->query.prog_ids = (uintptr_t)old;
	attr->query.prog_cnt = is_new ? 0 : MOST_PROGRAMS;

	if (!is_new && bpf(BPF_PROG_QUERY, attr) < 0)
		return fail_attach(folder, err);

	/*
	 * The new program is attached before the old one is detached. Every attached program must allow an
	 * access, so in between the container gets only what both allow.
	 */
	if (!allows_everything(table) && program_attach(arena, cgroup, table) < 0)
		return fail_attach(folder, err);
	for (uint32_t i = 0; i < attr->query.prog_cnt; i++)
		if (program_detach_if_ours(arena, cgroup, old[i]) < 0)
			return fail_errno_at(err, ERROR_SYSTEM, DEVICES_FIELD,
					     "cannot detach the old filter from %s", folder);
	return 0;
}
