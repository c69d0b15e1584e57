# The ordinary user of tests/bench/measure.
# shellcheck shell=bash disable=SC2154,SC2034 # variables of measure and of its sections

user="setpriv --reuid 65534 --regid 65534 --clear-groups"
home=$state/user
# The user may be unable to reach the checkout, or the cache, so their folders are shown again below this folder.
shown=$state/shown

show_to_user() { # FOLDER
	mountpoint -q "$shown/${1##*/}" || mount -m --bind -o ro "$1" "$shown/${1##*/}"
}

prepare_user() {
	install -d -o 65534 -g 65534 -m 700 "$home" "$home/work"
	show_to_user "$bin"
	show_to_user "${0%/*}"
}

# Runs a command as the user, in an empty folder of that user's, with none of the caller's variables.
as_user() { # [NAME=VALUE]... COMMAND...
	$user env -i -C "$home/work" PATH=/usr/bin:/bin HOME="$home" XDG_RUNTIME_DIR="$home" \
		CLEAT_PROGRAM="$shown/bin/cleat" "$@" </dev/null
}

# Prints the command that starts a sandbox: root's, or with $user that user's.
sandbox_of() { # WHO
	echo "$1 $bin/cleat --root $state/${1:+user/}sandbox sandbox"
}
