# What the tests of `cleat sandbox` share.
#	box ARG...		run_cleat sandbox ARG...
#	judged ARG...		the same with a report, for assert_report FILTER
#	for_both FUNCTION [delegated]
#				calls it as root, then as the user, who may get a delegated cgroup; $CALLER is
#				the uid, and $DIR an empty folder of theirs
#	has_permit NAME		whether $TEST_SANDBOX_FLAGS gives it to every sandbox
# shellcheck shell=bash disable=SC2034,SC2154 # variables shared with the harness and the tests

TEST_SECONDS=600

box() {
	run_cleat sandbox "$@"
}

judged() {
	run_cleat sandbox --report "$WORK/report" "$@"
}

has_permit() {
	[[ " ${TEST_SANDBOX_FLAGS:-} " == *" --permit=$1 "* ]]
}

assert_report() {
	jq -e "$1" "$WORK/report" >/dev/null || fail "the report fails $1" "$(<"$WORK/report")" "$stderr"
}

# Root shares writable folders through idmapped mounts, which a tmpfs has only since Linux 6.3.
make_shared_dir() {
	DIR=$(mktemp -d /var/tmp/cleat-test.XXXXXX)
	defer rm -rf "$DIR"
	chown "$CALLER:$CALLER" "$DIR"
}

for_both() {
	echo "# as root"
	CALLER=0
	make_shared_dir
	"$1"

	echo "# as the user"
	CALLER=$TEST_UID
	make_shared_dir
	use_user
	[[ ${2:-} != delegated ]] || delegate_cgroup
	"$1"
}

no_process_runs() {
	! pgrep -f "^$1\$" >/dev/null
}
