# Each script in jobs/ gives one tool a small real job. It works in the current folder, which must be empty, needs no
# network, and fails if the result is wrong.
#	run_job NAME [FLAG...]	runs it in a sandbox with those flags, in the folder where that starts
# shellcheck shell=bash

run_job() {
	box "${@:2}" -- sh -c "$(<"$BATS_TEST_DIRNAME/jobs/$1")" </dev/null
	assert_success
}
