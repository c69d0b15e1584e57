# What the upgrade tests share. A released cleat makes something, and the build under test takes it over.
#	for_each_release COMMAND...	calls it once for each line of `releases`, in a new bundle
#	as_release COMMAND...		calls a helper with that release in place of $CLEAT
#	use_release_config [--rootless]	the config that the release's `spec` writes, without a terminal
# shellcheck shell=bash disable=SC2034,SC2154 # variables shared with the tests and the harness

UPGRADE=${BASH_SOURCE[0]%/*}

# If the clone lacks a release, the test skips, but only after the other releases have passed.
for_each_release() {
	local commits commit missing='' FOUND
	mapfile -t commits <"$UPGRADE/releases"
	for commit in "${commits[@]}"; do
		[[ $commit == [0-9a-f]* ]] || continue
		if [[ ! -e ${TEST_RELEASES:?}/$commit ]]; then
			missing+=" ${commit::7}"
			continue
		fi
		echo "# release ${commit::7}"
		# The program is copied, because other users cannot enter the cache.
		RELEASE=$STAGE/$commit/cleat
		[[ -e $RELEASE ]] || install -D "$TEST_RELEASES/$commit" "$RELEASE"
		new_container "$((++BUNDLES))"
		# A cgroup that the test has delegated stays until its end, so only what is new from here on counts.
		list_cgroups
		local CGROUPS_BEFORE=" ${FOUND[*]} "
		"$@"
		assert_nothing_left
	done
	[[ -z $missing ]] || skip "needs a clone whose history has the release$missing"
}

as_release() {
	CLEAT=$RELEASE "$@"
}

use_release_config() {
	rm config.json
	as_release cleat spec "$@"
	CGROUP=$USER_CGROUP/$ID
	config --arg path "$CGROUP" '.process.terminal = false | .linux.cgroupsPath = $path'
}
