#include "cli/kept/visit_policy.h"

#include <string.h>

#include "sys/text/json_member.h"
#include "sys/text/path.h"

/* The keeper reads this as a policy of its own, in which "~" would mean the home folder once more. */
static const char *spell_cwd(struct oci_arena *arena, struct sandbox_value cwd)
{
	if (cwd.origin->folder)
		return path_from(arena, cwd.origin->folder, cwd.text);
	return *cwd.text == '~' ? oci_format(arena, "./%s", cwd.text) : cwd.text;
}

static void write_value(struct oci_writer *out, const struct sandbox_option *option,
			struct sandbox_value value)
{
	if (option->setting.kind == OCI_KIND_BOOL)
		oci_write_bool(out, value.number);
	else if (option->setting.kind != OCI_KIND_STRING)
		oci_write_u64(out, value.number);
	else
		oci_write_string(out,
				 strcmp(value.key, "cwd") == 0 ? spell_cwd(out->arena, value) : value.text);
}

/* What the flags and policy files come to, as one policy. */
static const char *write_policy(struct oci_arena *arena, const struct sandbox_choices *choices,
				const struct oci_strings *args)
{
	struct oci_writer out = { .arena = arena, .style = OCI_COMPACT };
	oci_write_begin_object(&out);
	member_strings(&out, "command", args);
	for (const struct sandbox_option *option = sandbox_options; option->flag; option++) {
		const struct sandbox_values *values = sandbox_values_of(choices, option);
		bool is_list = option->setting.shape == OCI_SHAPE_LIST;
		if (!values->count)
			continue;
		oci_write_key(&out, option->setting.key);
		if (is_list)
			oci_write_begin_array(&out);
		for_each(value, *values)
			write_value(&out, option, *value);
		if (is_list)
			oci_write_end_array(&out);
	}
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}

const char *visit_policy_write(struct oci_arena *arena, const struct sandbox_request *request,
			       struct sandbox_choices *choices, struct error *err)
{
	struct sandbox_command command = { 0 };
	if (sandbox_choose(arena, request->origins, choices, err) < 0 ||
	    sandbox_check_use(choices, USE_IN, err) < 0 ||
	    sandbox_plan_command(arena, request, choices, &command, err) < 0)
		return NULL;
	struct sandbox_value cwd = sandbox_chosen(choices->cwd);
	if (!cwd.text || sandbox_is_utf8(cwd.text))
		return write_policy(arena, choices, &command.args);
	sandbox_refuse_bytes("the path", err);
	sandbox_blame(&cwd, err);
	return NULL;
}
