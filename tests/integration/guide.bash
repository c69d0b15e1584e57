# check_guide FILE follows that page of docs/ as a reader would. In a `console` block, a line that starts with "$ " is
# a command, and the others are its output. Any other block is a file, whose name ends the text before it: as `NAME`:
# shellcheck shell=bash disable=SC2016,SC2154 # scripts and Markdown; variables of the harness

# Writes the guide's examples as a script to descriptor 3, and what that should print to descriptor 4.
read_guide() { # FILE
	local line block='' text='' named='as `([^`]+)`:$'
	while IFS= read -r line; do
		case $block:$line in
		:'```console') block=console ;;
		:'```'*)
			[[ $text =~ $named ]] || fail "an example is neither a console nor a named file, after: $text" || return
			block='file'
			echo "cat >${BASH_REMATCH[1]} <<'\`\`\`'" >&3
			;;
		:*) text=${line:-$text} ;;
		console:'```') block='' ;;
		console:'$ '*)
			printf 'echo %q\n%s\n' "$line" "${line#'$ '}" >&3
			printf '%s\n' "$line" >&4
			;;
		console:*) printf '%s\n' "$line" >&4 ;;
		file:*)
			printf '%s\n' "$line" >&3
			[[ $line != '```' ]] || block=''
			;;
		esac
	done <"$BATS_TEST_DIRNAME/../../docs/$1"
}

follow_guide() {
	cd "$DIR" || return
	capture "${RUN_AS[@]}" env -i HOME="$DIR" PATH="$WORK/bin:/usr/bin:/bin" bash -c 'bash "$0" 2>&1' "$WORK/script"
	diff -u "$WORK/transcript" - <<<"$output"
}

check_guide() { # FILE
	mkdir "$WORK/bin"
	cp "$BATS_TEST_DIRNAME/../../contrib/judge" "$WORK/bin"
	printf '#!/bin/sh\nexec "%s" --root "%s" "$@"\n' "$CLEAT" "$STATE" >"$WORK/bin/cleat"
	chmod +x "$WORK/bin/cleat"
	(read_guide "$1" 3>"$WORK/script" 4>"$WORK/transcript")
	for_both follow_guide delegated
}
