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

specific_paths() {
	mkdir -p "$DIR/src/app/keys"
	echo canary | tee "$DIR/src/key" >"$DIR/src/app/keys/key"
	ln -s src/key "$DIR/planted"
	enter_project
	box --ro . --deny src --rw src/app --deny src/app/keys -- sh -c 'find src; : >src/app/new; : >src/new'
	assert_output src src/app src/app/keys
	assert_stderr_has "src/new: Read-only file system"
	[[ -f src/app/new ]]

	box --deny /etc --ro src/key:/etc/key -- sh -c 'cat /etc/key /etc/ld.so.cache'
	assert_output canary

	box --deny /tmp --ro src:/tmp/in -- sh -c ': >/var/tmp/new; ls /tmp; ls /var/tmp'
	assert_output in new
	cd src/app || return
	box --ro ../..:/all --deny .. --rw . -- pwd
	assert_output "$DIR/src/app"
	cd ../..

	box --rw . --deny src --ro planted:/p -- cat /p
	assert_error "the link $DIR/planted, which is in a writable share"
	box --ro src --deny src -- echo ran
	assert_error "--deny: $DIR/src is also given to --ro"
	box --policy - --ro src -- ls src <<<'{"deny": ["src"]}'
	assert_equal "$output" ''
	assert_stderr_has '"src" stays hidden'
}

@test "sandbox: the more specific path wins" {
	for_both specific_paths
}

read_only_elsewhere() {
	mkdir -p "$DIR/a/sub"
	enter_project
	box --rw .:/w --ro a/sub -- sh -c 'touch /w/a/sub/new || mv /w/a /w/moved || touch /w/a/new'
	assert_success
	assert_equal "$(find . -name new)" ./a/new
}

@test "sandbox: --ro holds wherever a larger share shows the path" {
	for_both read_only_elsewhere
}

other_names() {
	mkdir "$DIR"/{keys,hooks,keys-again,hooks-again,deep}
	echo canary | tee "$DIR"/{.env,keys/key} >/dev/null
	echo kept >"$DIR/hooks/hook"
	ln "$DIR/.env" "$DIR/keys/key" "$DIR/hooks/hook" "$DIR/deep"
	enter_project
	local name
	for name in keys hooks; do
		mount --bind "$name" "$name-again"
		defer umount "$DIR/$name-again"
	done
	box --rw . --deny .env --deny keys --ro hooks -- sh -c 'cat deep/.env deep/key keys-again/key deep/hook
		for path in deep/.env deep/key deep/hook hooks-again/new; do (echo >>$path) && echo "writes $path"; done
		: >deep/new'
	assert_success
	assert_output kept
	assert_stderr_has "hard links to files in \"keys\" look empty too, such as $DIR/deep/key"
}

@test "sandbox: hard links and bind mounts are hidden or read-only too" {
	for_both other_names
}

own_files_again() {
	mkdir "$DIR"/{real,again}
	enter_project
	mount --bind real again
	defer umount "$DIR/again"
	STATE=$DIR/real/new/state box --rw again --cwd again --report real/report -- sh -c 'ls new/state
		for path in new/state/planted report; do (echo >$path) && echo "writes $path"; done
		mv new moved || echo stays'
	assert_output stays
}

@test "sandbox: the report and the state are hidden in a bind mount too" {
	for_both own_files_again
}

@test "sandbox: hard links that cannot all be guarded are refused" {
	CALLER=$TEST_UID
	make_shared_dir
	use_user
	mkdir "$DIR/store" "$DIR/closed"
	touch "$DIR"/store/{1..1001}
	cp -al "$DIR/store" "$DIR/copy"
	enter_project
	box --rw . --ro store -- echo ran
	assert_error "more than 1000 hard links in the shares, such as $DIR/copy/" "to --ro too"
	box --rw . --ro store --ro copy -- echo ran
	assert_output ran

	chmod 0 closed
	box --rw . --deny store/1 -- echo ran
	assert_error "cannot search $DIR/closed for hard links"
	box --rw . --deny store/1 --deny closed -- echo ran
	assert_output ran
}

@test "sandbox: the search for hard links ends with the smaller side" {
	require tool strace
	CALLER=0
	make_shared_dir
	mkdir -p "$DIR"/big/{1..3000} "$DIR/small"
	echo canary >"$DIR/big/3000/key"
	echo built >"$DIR/small/file"
	ln "$DIR/small/file" "$DIR/small/file-again"
	enter_project
	strace -o "$WORK/calls" -e trace=getdents64 \
		"$CLEAT" --root "$STATE" sandbox --rw small --deny big --print-config -- true >/dev/null
	(($(wc -l <"$WORK/calls") < 100)) || fail "the denied folder was listed to its end"

	# Two shares that show one name must not pass for two links.
	ln big/3000/key small/key
	box --ro small:/a --ro small:/b --deny big -- cat /a/key /b/key /a/file
	assert_output built
}

@test "sandbox: a guarded folder may hold many mounts of one source" {
	CALLER=0
	make_shared_dir
	mkdir -p "$DIR/source" "$DIR"/mounts/{1..400}
	enter_project
	mount --bind mounts mounts
	defer umount --lazy "$DIR/mounts"
	printf 'source %s none bind\n' mounts/* >"$WORK/fstab"
	mount --all --fstab "$WORK/fstab"
	# The limit is ample, unless each pair of mounts is compared with each other pair.
	prlimit --cpu=20 \
		"$CLEAT" --root "$STATE" sandbox --rw . --deny mounts --print-config -- true >"$WORK/config"
	jq -e --arg path "$DIR/source" '.linux.maskedPaths | index($path)' "$WORK/config"
}

regular_mask() {
	echo canary >"$DIR/.env"
	enter_project
	box --rw . --deny .env --report report -- sh -ec 'stat -c %F .env report; cp -r . /tmp/copy
		git init -q; git add .; git cat-file -s :.env'
	assert_success
	assert_output 'regular empty file' 'regular empty file' 0
	assert_file .env canary
}

@test "sandbox: a denied file is an empty regular file, which git and cp accept" {
	[[ -z ${TEST_GUEST:-} ]] || require path /usr/bin/git # a guest need not have it
	require tool git
	for_both regular_mask
}

linked_program() {
	mkdir -p "$DIR/venv/bin" "$DIR/python"
	cp /bin/echo "$DIR/python/real"
	ln -s "$DIR/python/real" "$DIR/venv/bin/snake"
	ln -s gone "$DIR/venv/bin/dangling"
	printf '#!%s\n' "$DIR/venv/bin/snake" >"$DIR/venv/bin/script-of-snake"
	chmod -R a+rx "$DIR"
	enter_project
	local program
	for program in "$DIR/venv/bin/snake" snake script-of-snake; do
		box --ro venv --env "PATH=/bin:$DIR/venv/bin" -- "$program"
		assert_status 127
		assert_error "is a link to $DIR/python/real: share that with --ro"
	done
	box --ro venv --cwd venv -- bin/dangling
	assert_error "is a link to $DIR/venv/bin/gone, which does not exist"
	box -- /bin/absent
	assert_error "if it is outside the system folders"
}

@test "sandbox: a program that is a link to something unshared gets an error that names it" {
	for_both linked_program
}
