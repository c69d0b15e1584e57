# The table in docs/sandbox-backends.md says nothing that the conformance suite does not test.
# shellcheck shell=bash disable=SC2154 # variables of the harness

load helpers

tested_features() {
	sed -n 's/^@test "\([^:]*\): .*/\1/p' "$BATS_TEST_DIRNAME"/{commands,judge,library,network,sandboxes}.bats
}

@test "each row of the table has a test, and each test a row" {
	assert_equal "$(documented_features | cut -d '|' -f 1 | sort)" "$(tested_features | sort -u)"
	assert_equal "$(documented_features | grep -Ev '^[^|]+\|yes(\|(yes|refused)){2}$')" ''
}

@test "where a row says refused, its tests expect that" {
	local feature
	while IFS='|' read -r feature _; do
		awk -v head="@test \"$feature: " 'index($0, head) == 1, /^}$/' "$BATS_TEST_DIRNAME"/*.bats |
			grep -Eq 'is_refused|runs_or_refuses' || fail "no test of $feature expects a refusal"
	done < <(documented_features | grep '|refused')
}
