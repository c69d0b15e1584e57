#!/usr/bin/env bats
# Every job runs under --preset dev with no other flag, in a repository, with toolchains from the home folder.
# shellcheck disable=SC2016,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load jobs

# Debian packages no version manager. So each one's layout is made here, and leads to Debian's tool in the end.
# install_tool PATH CODE writes a script under the home folder $DIR.
install_tool() {
	install -D /dev/stdin "$DIR/$1" <<<"#!/bin/sh"$'\n'"$2"
}

install_toolchains() {
	local used='touch "'$DIR'/project/.git/used-${0##*/}"; exec "/usr/bin/${0##*/}" "$@"'
	install_tool .cargo/bin/cargo 'exec "${RUSTUP_HOME:-$HOME/.rustup}/toolchains/stable/bin/cargo" "$@"'
	install_tool .rustup/toolchains/stable/bin/cargo "$used"
	install_tool .pyenv/shims/python3 'exec "$PYENV_ROOT/versions/3/bin/python3" "$@"'
	install_tool .pyenv/versions/3/bin/python3 "$used"
	install_tool .nvm/versions/node/v1/bin/npm "$used"
	install_tool sdk/go1/bin/go "$used"
	install_tool .sdkman/candidates/java/1/bin/java "$used"
	install_tool .sdkman/candidates/maven/1/bin/mvn "$used"
	ln -s "$DIR/.sdkman/candidates/java/1" "$DIR/.sdkman/candidates/java/current"
	ln -s 1 "$DIR/.sdkman/candidates/maven/current"
	TOOL_PATH=$(printf '%s:' "$DIR"/{.cargo/bin,.pyenv/shims,.nvm/versions/node/v1/bin,sdk/go1/bin} \
		"$DIR"/.sdkman/candidates/{java,maven}/current/bin)/usr/bin:/bin
}

run_every_job() {
	local job
	install_toolchains
	git init -q "$DIR/project"
	for job in "$BATS_TEST_DIRNAME"/jobs/*; do
		mkdir "$DIR/project/${job##*/}"
	done
	chown -hR "$CALLER:$CALLER" "$DIR"

	local RUN_AS=("${RUN_AS[@]}" env -i HOME="$DIR" PATH="$TOOL_PATH" PYENV_ROOT="$DIR/.pyenv")
	for job in "$BATS_TEST_DIRNAME"/jobs/*; do
		echo "# ${job##*/}"
		cd "$DIR/project/${job##*/}" || return
		run_job "${job##*/}" --preset dev
	done
	ls "$DIR"/project/.git/used-{cargo,python3,npm,go,java,mvn}
}

@test "tools: every job runs under --preset dev" {
	require path /usr/bin/{git,gcc,make,python3,npm,javac,mvn,go,cargo,sqlite3,rsync,tmux,man}
	for_both run_every_job
}
