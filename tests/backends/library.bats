# Conformance: libcleat, through the Python package.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # the harness calls and sets these

load helpers
load ../library/helpers

@test "The library: it validates, checks, runs, keeps, copies, resizes and kills" {
	require no-sanitizer
	require backend "$BACKEND"
	require tool /usr/bin/python3
	cp -R "$CHECKOUT/contrib/python/cleat" "$BATS_TEST_DIRNAME/client.py" "$PROGRAMS"
	# An installed cleat looks for cleat-guest below the prefix that it was configured with.
	mount -t overlay -o "lowerdir=$PREFIX:/usr/local" overlay /usr/local
	defer umount /usr/local
	check() {
		cd "$DIR" || return
		client /usr/bin/python3 -B "$PROGRAMS/client.py" "$BACKEND" "$ISOLATION"
		assert_success
		assert_equal "$output$stderr" ''
	}
	for_both check
}
