# The network's options, beside what the sandbox shares.
# shellcheck shell=bash disable=SC2154 # variables of the harness

load ../integration/helpers
load ../integration/sandbox

password_in_a_share() {
	echo '{"rw": ["."], "allow": ["a.test"], "upstreamProxy": "http://me:wrongful@203.0.113.3:3128"}' >"$DIR/policy.json"
	judged --policy "$DIR/policy.json" -- cat "$DIR/policy.json"
	assert_error "upstreamProxy: the command could read the password" "--deny $DIR/policy.json"
	assert_report '.error.code == "unsafe-request"'
	refute grep wrongful <<<"$stderr"
	box --policy "$DIR/policy.json" --deny "$DIR/policy.json" -- cat "$DIR/policy.json"
	assert_success
	assert_equal "$output" ''
}

@test "network options: a policy with a proxy's password is refused where the command could read it" {
	for_both password_in_a_share
}

@test "network options: a share of /etc/hosts itself takes the place of the sandbox's own" {
	echo '127.0.0.1 mine.test' >"$WORK/hosts"
	box --allow a.test --ro "$WORK/hosts:/etc/hosts" -- cat /etc/hosts
	assert_output '127.0.0.1 mine.test'
}

@test "network options: a host name after --network points to --allow" {
	box --network a.test -- true
	assert_error "use --allow"
}
