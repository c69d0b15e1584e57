# cleat sandbox: the presets, and --project, on which dev rests.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

PRESETS=$BATS_TEST_DIRNAME/../../contrib/presets

# Runs a command as the caller, with $DIR as the home folder, and with no variable but those in VARIABLES.
at_home() {
	"${RUN_AS[@]}" env -i HOME="$DIR" PATH=/usr/bin:/bin "${VARIABLES[@]}" "$@"
}

dev() {
	capture at_home "$CLEAT" --root "$STATE" sandbox --preset dev "$@"
}

# Makes the repository $DIR/project, which has the submodule lib/sub and the worktree $DIR/linked.
make_projects() {
	[[ -z ${TEST_GUEST:-} ]] || require path /usr/bin/git # a guest need not have it
	require tool git
	cd "$DIR" || return
	at_home sh -ec '
		git config --global user.name "A Name"
		git config --global user.email home@example.org
		git config --global http.extraHeader canary
		git config --global protocol.file.allow always
		for name in sub project; do
			git init -q $name
			git -C $name commit -q --allow-empty -m first
		done
		cd project
		mkdir deep
		git submodule -q add ../sub lib/sub
		git commit -qm second
		git worktree add -q ../linked'
}

# The command can commit in this folder, and can neither change nor move any of these paths from $DIR.
assert_guards() {
	cd "$DIR/$1" || return
	dev -- sh -ec '
		echo "$PWD" >file
		git add file
		git commit -qm inside
		cd "$0"
		for path; do
			test -e "$path"
			if test -w "$path" || mv "$path" "$path.old" || mv "${path%/*}" "${path%/*}.old"; then
				echo "$path is open"
			fi
		done' "$DIR" "${@:2}"
	assert_success
	assert_equal "$output" ''
	assert_equal "$(at_home git log -1 --format='%s %an %ae')" 'inside A Name home@example.org'
}

commits_but_plants_nothing() {
	local git=project/.git sub=project/.git/modules/lib/sub
	make_projects
	assert_guards project/deep $git/{hooks,config,worktrees/linked} $sub/{hooks,config} project/lib/sub/.git
	assert_guards linked $git/{hooks,config,modules,worktrees/linked/{commondir,gitdir}} linked/.git
	assert_guards project/lib/sub $sub/{hooks,config} project/lib/sub/.git

	cd "$DIR/project" || return
	at_home sh -ec 'mkdir -p tools/hooks; touch shared.conf tools/script .git/config.worktree
		ln -s ../script tools/hooks/pre-push
		git config core.hooksPath tools/hooks
		git config extensions.worktreeConfig true
		git config includeIf.onbranch:other.path ../shared.conf'
	assert_guards project project/{tools/hooks,tools/script,shared.conf} $git/config.worktree
}

@test "dev: Git commits, but its hooks and config stay, also from a sub-folder, a worktree and a submodule" {
	for_both commits_but_plants_nothing
}

shares_tools_only() {
	local tools=(.cargo/bin .pyenv/shims .nvm/versions/node/v1/bin go/bin .sdkman/candidates/java/current/bin other-go/bin)
	local secrets=(.cargo/credentials.toml .npmrc .m2/settings.xml .git-credentials .ssh/key)
	make_projects
	at_home sh -ec 'for folder; do
		mkdir -p "$folder"
		printf "#!/bin/sh\necho $folder\n" >"$folder/tool"
		chmod +x "$folder/tool"
	done' - "${tools[@]}"
	at_home sh -ec 'mkdir .m2 .ssh .rustup; echo stable >.rustup/settings.toml; echo canary | tee "$@"' - "${secrets[@]}"

	cd project || return
	local VARIABLES=("PATH=$DIR/go/bin:/usr/bin:/bin" "GOROOT=$DIR/other-go" CARGO_HOME=.cargo TOKEN=canary)
	dev -- sh -ec 'tool; cat ~/.rustup/settings.toml; cd "$0"
		for folder; do test ! -w "$folder"; "$folder/tool"; done
		{ env; git config --list; grep -r canary . ~; } | grep canary || echo clean' "$DIR" "${tools[@]}"
	assert_output go/bin stable "${tools[@]}" clean
}

@test "dev: the caller's toolchains show, read-only, and no credential does" {
	for_both shares_tools_only
}

writes_in_plain_folder() {
	at_home mkdir "$DIR/plain"
	cd "$DIR/plain" || return
	dev -- sh -c 'pwd >file'
	assert_file file "$DIR/plain"
}

@test "dev: outside a repository, the project is the current folder" {
	for_both writes_in_plain_folder
}

@test "dev: the home folder is never shared, not even as a repository" {
	CALLER=0 make_shared_dir
	make_projects
	dev -- true
	assert_error "project: sharing $DIR would give away the whole home folder (in the preset dev)"
	dev --project=false -- true
	assert_success
	cd /
	dev -- true
	assert_error 'sharing / would give away'

	at_home git init -q "$DIR"
	mkdir "$DIR/plain"
	cd "$DIR/plain"
	dev -- sh -c 'ls -A ..; git config user.name'
	assert_output plain 'A Name'
	VARIABLES=("GOROOT=$DIR")
	dev -- true
	assert_error "GOROOT leads to $DIR, which holds the whole home folder"
}

@test "dev: what an earlier command may have planted is refused" {
	CALLER=0 make_shared_dir
	make_projects
	local target
	mkdir plain
	cd plain
	for target in .git .git/worktrees/linked .git/modules/lib/sub; do
		echo "gitdir: ../project/$target" >.git
		dev -- true
		assert_error 'does not name this working tree'
	done
	ln -sf ../project/.git .git
	dev -- true
	assert_error 'is neither a folder nor a file that names one'

	cd ../project
	printf '#!/bin/sh\ntouch "$0.ran"\n' >git
	chmod +x git
	VARIABLES=("PATH=$PWD:/usr/bin:/bin")
	dev -- true
	assert_success
	[[ ! -e git.ran ]]

	mv .git/hooks hooks
	ln -s ../hooks .git/hooks
	dev -- true
	assert_error "Git follows the link $PWD/.git/hooks"
	echo . >.git/commondir
	dev -- true
	assert_error 'commondir sends Git to other hooks'
}

@test "dev: a forged worktree does not share the folder above the project" {
	CALLER=0 make_shared_dir
	make_projects
	mkdir -p outer/{hooks,worktrees/one}
	touch outer/config
	cd outer/worktrees/one
	dev -- sh -c 'echo "gitdir: ." >.git; echo .git >gitdir; echo ../.. >commondir'
	assert_success
	dev -- touch ../../escaped
	[[ ! -e ../../escaped ]]
	assert_error 'commondir sends Git to other hooks'

	mkdir below
	echo 'gitdir: ..' >below/.git
	echo below/.git >gitdir
	cd below
	dev -- true
	assert_error 'does not name this working tree'
}

@test "dev: Git on the host reads only a few ordinary files for a planted repository" {
	CALLER=0 make_shared_dir
	make_projects
	cd project
	local planted=.git/modules/planted path
	cp -r .git/modules/lib/sub $planted
	mkfifo fifo
	printf '[include]\npath = fifo\n' >nested
	for path in "$PWD/nested" /dev/zero /proc/version /dev/stderr; do
		printf '[includeIf "gitdir:/"]\npath = %s\n' "$path" >$planted/config
		dev -- true
		assert_error 'is not an ordinary file'
	done
	printf '[include]\npath = config\n' >$planted/config
	dev -- true
	assert_error 'come from more than 100 files'
	printf '[include]\npath = ~nobody/file\n' >$planted/config
	dev -- true
	assert_error 'cannot tell where "~nobody/file" leads'
	for path in config.worktree commondir HEAD; do
		: >$planted/config
		ln -sf "$PWD/fifo" $planted/$path
		dev -- true
		assert_error "$planted/$path, which is not an ordinary file"
		rm $planted/$path
	done
}

@test "dev: a planted include uncovers nothing" {
	CALLER=0 make_shared_dir
	make_projects
	cd project
	mkdir secrets
	echo canary | tee secrets/token >theirs
	chown "$TEST_UID" theirs
	chmod 600 theirs
	git init -q --bare .git/modules/planted
	printf '[includeIf "onbranch:none"]\npath = %s\n' "$PWD"/{secrets/token,theirs} >>.git/modules/planted/config
	dev --rw .:/w --deny /w/secrets -- sh -c 'grep -rls canary "$0" /w; echo done' "$PWD"
	assert_output 'done'
}

guards_missing_hooks() {
	make_projects
	rm -r project/.git/hooks
	at_home git -C project config core.hooksPath .husky/_
	at_home git -C project config extensions.worktreeConfig true
	assert_guards project project/{.git/hooks,.git/config.worktree,.husky/_}
	assert_equal "$(at_home git status --short)" ''
}

@test "dev: a missing folder of hooks or config.worktree is made, for the project's owner, and guarded" {
	for_both guards_missing_hooks
	rm -r .husky
	local RUN_AS=() STATE=$WORK/root-state
	dev -- true
	assert_success
	assert_equal "$(stat -c %u .husky .husky/_ | uniq)" "$TEST_UID"
}

@test "dev: later options can close .git" {
	CALLER=0 make_shared_dir
	make_projects
	cd project
	dev --ro .git -- sh -ec 'git status --short; find .git -writable'
	assert_success
	assert_equal "$output" ''
	dev --deny .git -- find .git
	assert_output .git
	cd ../linked
	dev --ro "$(git rev-parse --git-common-dir)" -- sh -ec 'git status --short; find ../project/.git -writable'
	assert_success
	assert_equal "$output" ''
}

@test "preset: a copy given to --policy means the same, and an unknown name lists the known ones" {
	CALLER=0 make_shared_dir
	make_projects
	cd project
	local file name
	for file in "$PRESETS"/*.json; do
		name=$(basename "$file" .json)
		capture at_home "$CLEAT" --root "$STATE" sandbox --preset "$name" --print-config -- true
		assert_success
		assert_output "$(at_home "$CLEAT" --root "$STATE" sandbox --policy "$file" --print-config -- true)"
	done
	box --preset devel -- true
	assert_status 125
	assert_error 'invalid value "devel" for --preset' browser dev judge
	run_cleat __complete -- sandbox --preset ''
	assert_output browser dev judge
}

@test "judge: the stack is large, and a flag wins wherever it stands" {
	require no-sanitizer
	box --open-files 99 --preset judge -- sh -c 'ulimit -s; ulimit -n'
	assert_output 262144 99
}
