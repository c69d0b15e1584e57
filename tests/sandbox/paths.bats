# cleat sandbox: what is shared, what is hidden, and where links lead.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

shared_folders() {
	mkdir -m 700 "$DIR/out" "$DIR/in"
	echo canary >"$DIR/secret"
	echo given >"$DIR/in/file"
	ln -s "$DIR/secret" "$DIR/out/absolute"
	ln -s ../secret "$DIR/out/relative"
	chown -hR "$CALLER:$CALLER" "$DIR"
	cd "$DIR/out" || return
	box --rw . --ro ../in:/in -- sh -c 'cat /in/file absolute relative
		echo spoilt | tee absolute relative >/dev/null
		for path in /in/file /in/new; do (echo spoilt >"$path") && echo "writes $path"; done
		ln /in/file linked && echo links
		cp /bin/sh made && chmod u+s made || chmod g+s made || echo plain'
	assert_output given plain
	assert_file "$DIR/secret" canary
	assert_file "$DIR/in/file" given
	assert_equal "$(stat -c '%u:%g %a' made)" "$CALLER:$CALLER 755"
}

@test "sandbox: --rw writes as the caller, with no way out by a link and no set-id file" {
	for_both shared_folders
}

hidden_paths() {
	mkdir -p "$DIR/a/b" "$DIR/git/hooks" "$DIR/deep"
	echo canary | tee "$DIR/a/b/key" >"$DIR/env"
	chown -R "$CALLER:$CALLER" "$DIR"
	STATE=$DIR/deep/state box --rw "$DIR:/w" --ro "$DIR/git/hooks:/w/git/hooks" --ro "$DIR/a:/again" --cwd /w \
		--deny "$DIR/a/b" --deny /w/env --report "$DIR/deep/report" -- sh -c '
		cat env a/b/key /again/b/key; ls deep/state
		echo "{\"outcome\": \"forged\"}" >deep/report
		for path in env a a/b git deep deep/state deep/report; do mv "$path" moved && echo "moves $path"; done
		for path in git/hooks/new deep/state/new; do (: >"$path") && echo "writes $path"; done
		: >git/new && exit 3'
	assert_status 3
	assert_equal "$output" ''
	assert_equal "$(jq -c '[.outcome, .exitCode]' "$DIR/deep/report")" '["exited",3]'
}

@test "sandbox: denied paths, the report and the state stay out of reach under --rw" {
	for_both hidden_paths
}

# These names sort before and after a slash, and each begins like the others.
many_hidden_paths() {
	local path options=()
	mkdir -p "$DIR"/{1..20}/a{,-b,.b,b}/in
	for path in "$DIR"/*/*; do echo text | tee "$path"/{key,keys,in/key} >/dev/null; done
	chown -R "$CALLER:$CALLER" "$DIR"
	for path in "$DIR"/*/{a,a/in/key,a-b/key,a.b/in}; do options+=(--deny "$path"); done
	box --rw "$DIR:/w" "${options[@]}" --cwd /w -- sh -c 'grep -rl text . 2>/dev/null | cut -d / -f 3- | LC_ALL=C sort | uniq -c
		for path in */a-b */a.b; do mv "$path" moved 2>/dev/null && echo "moves $path"; done; mv 7/ab moved'
	assert_success
	assert_equal "$(xargs <<<"$output")" '20 a-b/in/key 20 a-b/keys 20 a.b/key 20 a.b/keys 20 ab/in/key 20 ab/key 20 ab/keys'
}

@test "sandbox: many denied paths with like names hide just themselves" {
	for_both many_hidden_paths
}

replaceable_links() {
	mkdir -p "$DIR/.git" "$DIR/hooks"
	echo canary >"$DIR/hooks/key"
	ln -s ../hooks "$DIR/.git/hooks"
	chown -hR "$CALLER:$CALLER" "$DIR"
	cd "$DIR" || return
	local option
	for option in --ro=.git/hooks --deny=.git/hooks --deny=.git/hooks/key; do
		box --rw . "$option" -- sh -c 'rm .git/hooks && mkdir .git/hooks && : >.git/hooks/pre-commit'
		assert_status 125
		assert_error "${option%=*}: " "the link $DIR/.git/hooks, which is in a writable share"
	done
	[[ -L .git/hooks ]]

	# The remedy works.
	box --rw . --ro .git --ro hooks -- sh -c 'rm .git/hooks || (: >.git/hooks/pre-commit) || echo protected'
	assert_output protected
}

@test "sandbox: --ro and --deny refuse a name that the command could replace" {
	for_both replaceable_links
}

denied_links() {
	mkdir "$DIR/project"
	echo canary | tee "$DIR/secret" >"$DIR/project/key"
	ln -s ../secret "$DIR/project/.env"
	ln -s "$DIR/project/key" "$DIR/project/absolute"
	chown -hR "$CALLER:$CALLER" "$DIR"
	cd "$DIR/project" || return
	box --rw . --deny .env -- sh -c 'cat .env; rm .env || mv .env moved || ln -sf key .env || echo ran'
	assert_output ran
	assert_equal "$(readlink .env)" ../secret

	box --rw . --ro ../secret:/secret --deny .env -- echo ran
	assert_status 125
	assert_error "the link $DIR/project/.env, which is in a writable share"

	box --ro .:/w --deny /w/absolute -- sh -c 'cat /w/key; echo ran'
	assert_output ran
}

@test "sandbox: --deny follows a link, unless aiming it elsewhere would uncover its target" {
	for_both denied_links
}

planted_link() {
	mkdir -m 700 "$DIR/project" "$DIR/private"
	echo canary >"$DIR/private/key"
	chown -R "$CALLER:$CALLER" "$DIR"
	cd "$DIR/project" || return
	box --rw . -- ln -s ../private vendor
	assert_success
	local option
	for option in --ro=vendor --ro=vendor:/v --rw=vendor:/v --rootfs=vendor; do
		box --rw . "$option" -- cat vendor/key /v/key /key
		assert_status 125
		assert_error "the link $DIR/project/vendor"
	done

	box --rw . --ro ../private --ro vendor:/v -- cat /v/key
	assert_output canary
}

@test "sandbox: a link that an earlier command has planted shares nothing more" {
	for_both planted_link
}

linked_destination() {
	mkdir -p "$DIR/home" "$DIR/data/project/.git/hooks"
	ln -s ../data/project "$DIR/home/p"
	chmod 755 "$DIR"
	chown -hR "$CALLER:$CALLER" "$DIR"
	local project
	for project in home/p data/project; do
		box --ro "$DIR/home" --rw "$DIR/$project" --ro "$DIR/home/p/.git/hooks" --cwd "$DIR/home/p" -- sh -c '
			(: >.git/hooks/pre-commit) && echo writes
			mv .git moved && echo moves
			: >.git/index && echo ran'
		assert_output ran
	done
}

@test "sandbox: --ro holds inside a share that is reached through a link" {
	for_both linked_destination
}

second_wall() {
	echo canary >"$WORK/input"
	chmod 666 "$WORK/input"
	mkfifo -m 666 "$DIR/fifo"
	chmod 755 "$DIR"
	box --ro "$DIR:/in" -- sh -c 'cat /dev/stdin; (: <>/in/fifo) && echo "opens it"; echo spoilt >/proc/self/fd/0' <"$WORK/input"
	assert_failure
	assert_output canary
	assert_file "$WORK/input" canary
}

@test "sandbox: Landlock stops a write that the mounts would let through" {
	(($("$HELPERS/syscall-probe" 444,0,0,1 | grep -c ok))) || skip "needs Landlock"
	require kernel 6.2
	for_both second_wall
}

other_root() {
	local before
	before=$(ls -A "$ROOTFS")
	box --rootfs "$ROOTFS" --ro "$DIR:/new/place" -- sh -c 'readlink /proc/$$/exe; ls -d /new/place /usr/lib; : >/mnt/file'
	assert_failure
	assert_output /bin/busybox /new/place
	assert_stderr_has "Read-only file system"
	assert_equal "$(ls -A "$ROOTFS")" "$before"
}

@test "sandbox: --rootfs replaces the system folders, and is not changed" {
	for_both other_root
}

@test "sandbox: a link in a --rootfs leads into it, not to the host" {
	mkdir -p "$ROOTFS/srv/x"
	echo canary >"$ROOTFS/srv/x/key"
	ln -s /srv/x "$ROOTFS/data"
	box --rootfs "$ROOTFS" --cwd /data --deny /data/key -- sh -c 'pwd -P; cat key /srv/x/key'
	assert_success
	assert_output /srv/x
}

@test "sandbox: root cannot share a folder writable without an idmapped mount" {
	mkdir "$WORK/plain"
	mount -t ramfs ramfs "$WORK/plain"
	defer umount "$WORK/plain"
	judged --rw "$WORK/plain" -- echo ran
	assert_status 125
	assert_error "cannot map the ids" "as an ordinary user"
	assert_report '.error | .code == "idmapped-mount-unavailable" and .path == "rw"'
}
