#include "sandbox/account.h"

#include <inttypes.h>
#include <string.h>

#include "libocispec/list.h"

static const char *find_variable(const struct oci_strings *env, const char *name)
{
	size_t length = strlen(name);
	for_each(entry, *env)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}

/* The variable's value, unless it is missing or would not be read back from a field of /etc/passwd. */
static const char *choose_field(const struct oci_strings *env, const char *name, const char *fallback)
{
	const char *value = find_variable(env, name);
	return value && *value && !strchr("#+- \t", *value) && !strpbrk(value, ":\n") ? value : fallback;
}

static void add_if_missing(struct oci_arena *arena, struct oci_strings *env, const char *name,
			   const char *value)
{
	if (!find_variable(env, name))
		list_add(arena, env, oci_format(arena, "%s=%s", name, value));
}

struct sandbox_account account_plan(struct oci_arena *arena, bool for_root, struct oci_strings *env)
{
	struct sandbox_account account = {
		.name = choose_field(env, "USER",
				     choose_field(env, "LOGNAME", for_root ? "nobody" : "sandbox")),
		.home = choose_field(env, "HOME", "/tmp"),
		.shell = choose_field(env, "SHELL", "/bin/sh"),
	};
	add_if_missing(arena, env, "USER", account.name);
	add_if_missing(arena, env, "LOGNAME", account.name);
	add_if_missing(arena, env, "SHELL", account.shell);
	return account;
}

const char *account_passwd(struct oci_arena *arena, const struct sandbox_account *account, uint32_t uid,
			   uint32_t gid)
{
	return oci_format(arena, "%s:x:%" PRIu32 ":%" PRIu32 ":%s:%s:%s\n", account->name, uid, gid,
			  account->name, account->home, account->shell);
}

const char *account_group(struct oci_arena *arena, const struct sandbox_account *account, uint32_t gid)
{
	return oci_format(arena, "%s:x:%" PRIu32 ":\n", account->name, gid);
}
