# The JSON Schema of a policy, contrib/policy.schema.json, says what cleat does.
# shellcheck shell=bash disable=SC2154 # variables of the harness

load ../integration/helpers
load ../integration/sandbox

assert_schema_agrees() {
	[[ -z ${TEST_GUEST:-} ]] || skip "the guests have no validator"
	require tool jsonschema
	capture /usr/bin/python3 "$BATS_TEST_DIRNAME/schema.py" "$1" "$CLEAT" --root "$STATE"
	assert_success
	assert_equal "$output" ''
}

@test "schema: it has a key for each option, and no other" {
	assert_schema_agrees keys
}

@test "schema: it accepts the presets, and the same values as cleat" {
	assert_schema_agrees verdicts
}
