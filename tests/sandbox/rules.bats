# cleat sandbox: which of --ro, --rw and --deny decides for a file. tests/views tries random combinations.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

# Gives all of $DIR to the caller, and goes there.
enter_project() {
	chown -hR "$CALLER:$CALLER" "$DIR"
	cd "$DIR" || return
}

absent_paths() {
	mkdir "$DIR/hooks" "$DIR/out"
	echo canary >"$DIR/key"
	enter_project
	box --rw . --ro-try gone/deep --rw-try "gone:$DIR/made" --deny-try lost --ro-try key/x --deny-try key/x -- ls
	assert_output hooks key out
	assert_equal "$(echo *)" 'hooks key out'

	echo '{"rwTry": [".", "gone"], "roTry": ["hooks", "gone"], "denyTry": ["key", "gone"]}' >policy.json
	box --policy policy.json -- sh -c 'cat key; (: >hooks/new) && echo writes; : >out/new && echo ran'
	assert_output ran

	ln -s loop loop
	local option
	for option in --{ro,rw,deny}-try={loop,,\~/.ssh}; do
		box --rw . "$option" -- echo ran
		assert_status 125
		assert_error "${option%=*}: "
	done
}

@test "sandbox: the -try options skip only what is absent, and make nothing" {
	for_both absent_paths
}

@test "sandbox: the -try options refuse a path in a folder that has been closed" {
	CALLER=$TEST_UID
	make_shared_dir
	use_user
	mkdir -p "$DIR/.git/hooks"
	chmod 0 "$DIR/.git"
	enter_project
	local option
	for option in --ro-try --deny-try; do
		box --rw . "$option" .git/hooks -- echo ran
		assert_status 125
		assert_error "$option: " "permission denied"
	done
}

two_meanings() {
	mkdir -p "$DIR/real/sub"
	ln -s real "$DIR/link"
	echo '{"ro": ["."]}' >"$DIR/ro.json"
	echo '{"ro": ["."], "rw": ["."]}' >"$DIR/both.json"
	enter_project
	box --ro . --rw . -- echo ran
	assert_status 125
	assert_error "--ro: $DIR is also given to --rw"
	box --ro . --ro link/sub --rw-try real/sub -- echo ran
	assert_error "--ro: $DIR/real/sub is also given to --rw-try"

	box --policy both.json -- touch new
	assert_status 1
	assert_stderr_has "ro and rw both name $DIR in both.json, so ro wins"
	box --policy ro.json --rw . --rw-try . -- touch new
	assert_success
	assert_equal "$stderr" ''
}

@test "sandbox: one path with two meanings is an error, unless a flag overrides a policy" {
	for_both two_meanings
}

@test "sandbox: a device is refused as a share" {
	judged --rw /dev/zero:/dev/accel -- echo ran
	assert_status 125
	assert_error '"/dev/zero" is a device' --device
	assert_report '.error | .code == "path-unusable" and .path == "rw"'
}

@test "sandbox: root works in a user's folder as that user, and as nobody else" {
	CALLER=$TEST_UID
	make_shared_dir
	mkdir -m 700 "$DIR/private"
	echo given >"$DIR/private/file"
	enter_project
	echo canary | tee third >roots
	chown 1234:1234 third
	box --rw . --ro private -- sh -c 'cat private/file; cp /bin/sh made
		for change in "chmod u+s" "chmod g+s" "chown 0" "chown 1234" "chgrp 0" "chgrp 1234"; do
			$change made && echo "$change"
		done
		for path in third roots; do (echo spoilt >$path) && echo "writes $path"; done'
	assert_output given
	assert_equal "$(stat -c '%u:%g %a' made)" "$TEST_UID:$TEST_UID 755"

	# Where root's own ids will do, they are used.
	chmod 1777 .
	box --rw . -- touch open
	assert_equal "$(stat -c %u:%g open)" 0:0
}
