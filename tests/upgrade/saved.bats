#!/usr/bin/env bats
# Files that the releases wrote, which `save` has copied to saved/. These tests need no release to be built, so they
# also run in a clone without the history.
# shellcheck disable=SC2016,SC2154 # scripts for the container and for jq; variables of the harness

load ../checkpoint/helpers

setup() {
	harness_setup
}

# Calls the function in a new bundle for each folder of saved/, which is $WRITTEN.
for_each_saved() { # FUNCTION
	for WRITTEN in "$BATS_TEST_DIRNAME"/saved/*; do
		echo "# release ${WRITTEN##*/}"
		new_container "${WRITTEN##*/}"
		mkdir volume
		relocated config.json >"$BUNDLE/config.json"
		"$1"
		assert_nothing_left
	done
}

# Prints a saved file with this test's bundle and cgroup in place of those that it was written for.
relocated() { # NAME
	local REPLY
	read_file "$WRITTEN/$1" || return
	REPLY=${REPLY//\/run\/saved/$BUNDLE}
	printf '%s\n' "${REPLY//\/saved-cgroup/$CGROUP}"
}

# The new build makes the container, and the saved record then replaces its record. Only the keys that identify the
# process on this machine are kept. On cgroup v1 the list of cgroups is kept too, as the record was saved on v2.
manage_by_record() {
	local record=$STATE/$ID/state.json
	create_container
	relocated state.json | jq --slurpfile live "$record" --arg layout "$CGROUP_LAYOUT" '
		. + ($live[0] | {pid, startTime}) | if has("bootId") then .bootId = $live[0].bootId else . end |
		if $layout == "v2" then . else .cgroup.dirs = $live[0].cgroup.dirs end' >"$WORK/record"
	mv "$WORK/record" "$record"

	run_cleat state "$ID"
	assert_json --slurpfile saved "$WRITTEN/state.json" --arg bundle "$BUNDLE" --argjson pid "$PID" '
		.status == "created" and .pid == $pid and .created == $saved[0].created and .bundle == $bundle and
		.rootfs == $bundle + "/rootfs" and .annotations.made == "earlier"'
	cleat start "$ID"
	wait_for has_lines 1 "$OUT"
	run_cleat exec "$ID" sh -c 'echo "$MADE"; hostname; cat /proc/1/comm'
	assert_output earlier "$(jq -r .hostname config.json)" sh
	cleat update --pids-limit 40 "$ID"
	assert_cgroup pids.max 40
	cleat pause "$ID"
	assert_state paused
	cleat delete --force "$ID"
	file_has poststop '"stopped"'
}

@test "upgrade: a container is managed by a record that a release wrote" {
	require controller pids
	for_each_saved manage_by_record
}

# The new build dumps the container, and the saved manifest then replaces its manifest. Only the names of the
# process's streams are kept.
restore_by_manifest() {
	local before
	IMAGES=$BUNDLE.images
	start_container
	wait_for has_lines 2 "$OUT"
	mounts_of "$PID" && before=$REPLY
	checkpoint
	jq --slurpfile live "$IMAGES/cleat.json" '.streams = $live[0].streams' "$WRITTEN/cleat.json" >"$WORK/manifest"
	mv "$WORK/manifest" "$IMAGES/cleat.json"

	restore
	assert_counts_on
	mounts_of "$PID" && assert_equal "$REPLY" "$before"
	cleat delete --force "$ID"
}

@test "upgrade: a checkpoint is restored by a manifest that a release wrote" {
	require guest # the manifest lists the guest's mounts
	require tool criu
	for_each_saved restore_by_manifest
}
