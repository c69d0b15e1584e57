#!/usr/bin/env bats
# The file of further options for CRIU.
# shellcheck disable=SC2016 # jq's variables

load helpers

@test "org.criu.config names options for both checkpoint and restore" {
	config --arg file "$WORK/criu.conf" '.annotations["org.criu.config"] = $file'
	start_counter
	echo 'log-file other-dump.log' >"$WORK/criu.conf"
	checkpoint
	[[ -s $IMAGES/other-dump.log ]]
	echo 'log-file other-restore.log' >"$WORK/criu.conf"
	restore
	assert_counts_on
	[[ -s $IMAGES/other-restore.log ]]
}
