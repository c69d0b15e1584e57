#!/usr/bin/env bats
# Configs as editors and people save them.
# shellcheck disable=SC2016,SC2154 # sh programs; variables of the harness

load helpers

@test "a BOM, CRLF, another key case, nulls and non-ASCII text give the same container" {
	mkdir "$WORK/données"
	echo grüß >"$WORK/données/名前"
	add_mount none "$WORK/données" /mnt/données bind ro
	set_script 'cat /mnt/données/名前; echo "$WORD"; id -u; touch /x /mnt/données/x 2>&1 | grep -c Read-only'
	config '.process.env += ["WORD=naïve ☃"] | .process.user = {uid: 7, gid: 7}'
	run_container
	assert_output grüß 'naïve ☃' 7 2

	config '.hooks = null | .linux.seccomp = null | .process.user.umask = null |
		walk(if type == "object" then with_entries(.key |= ascii_upcase) else . end)'
	config_apply
	sed -i -e '1s/^/\xef\xbb\xbf/' -e 's/$/\r/' config.json
	run_container
	assert_success
	assert_output grüß 'naïve ☃' 7 2
}

@test "UTF-16, a comment and a trailing comma are each named" {
	iconv -t UTF-16 <<<'{"ociVersion": "1.3.0"}' >config.json
	run_container
	assert_error config.json UTF-16
	printf '{\n  // mine\n}\n' >config.json
	run_container
	assert_error config.json:2:3 comments
	printf '{"ociVersion": "1.3.0",}\n' >config.json
	run_container
	assert_error config.json:1: 'trailing comma'
}
