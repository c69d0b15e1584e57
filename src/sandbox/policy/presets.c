#include "sandbox/policy/presets.h"

#include "preset_texts.h"
#include "sandbox/policy.h"

#define NAME(name, text) { name },
const struct name sandbox_presets[] = { PRESET_TEXTS(NAME){ .name = NULL } };

#define TEXT(name, text) { text, sizeof(text) - 1 },
static const struct oci_text texts[] = { PRESET_TEXTS(TEXT) };

int sandbox_preset_load(struct oci_arena *arena, const char *const *environment, const struct name *preset,
			struct sandbox_origin *policy, struct error *err)
{
	const char *name = oci_format(arena, "the preset %s", preset->name);
	return sandbox_policy_parse(arena, environment, name, texts[preset - sandbox_presets], policy, err);
}
