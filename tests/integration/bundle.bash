# Bundles and their configs; see helpers.bash.
# shellcheck shell=bash

# Makes the root and the config that new_container copies.
bundle_stage() {
	local root=$STAGE/bundle/rootfs
	mkdir -p "$root"/{bin,dev,etc,mnt,proc,root,run,sys,tmp}
	chmod 1777 "$root/tmp"
	cp "$(type -P busybox)" "$root/bin/"
	chroot "$root" /bin/busybox --install -s /bin
	printf '%s\n' root:x:0:0:root:/root:/bin/sh nobody:x:65534:65534:nobody:/:/bin/false >"$root/etc/passwd"
	printf '%s\n' root:x:0: tty:x:5: nogroup:x:65534: >"$root/etc/group"
	"$CLEAT" spec --bundle "$STAGE"
	jq '.process.terminal = false | .linux.cgroupsPath = "@CGROUP@"' "$STAGE/config.json" >"$STAGE/template.json"
}

# shellcheck disable=SC2120 # the tests give the name
new_container() {
	local REPLY
	ID=$TEST_NAME${1:+-$1} BUNDLE=$WORK/bundle${1:+-$1}
	ROOTFS=$BUNDLE/rootfs CGROUP=/$ID
	cp -R --preserve=mode "$STAGE/bundle" "$BUNDLE"
	cd "$BUNDLE" || return
	read_file "$STAGE/template.json"
	printf '%s\n' "${REPLY/@CGROUP@/$CGROUP}" >config.json
	((${#RUN_AS[@]} == 0)) || user_adopt_bundle
}

add_helper() {
	cp "${@/#/$HELPERS/}" "$ROOTFS/bin/"
}

# The queue of edits is a file, not a variable, so that a subshell can empty it. It holds records of three words:
# `--arg NAME TEXT`, `--argjson NAME JSON` or `filter - FILTER`.
config() {
	(($# % 3 == 1)) || fail "usage: config [--arg NAME TEXT | --argjson NAME JSON]... FILTER" || return
	printf '%s\0' "${@:1:$#-1}" filter - "${!#}" >>"$BUNDLE.edits"
}

config_apply() {
	local queue=$BUNDLE.edits words i program=. bindings='' arguments=() REPLY
	[[ -s $queue ]] || return 0
	mapfile -d '' words <"$queue"
	: >"$queue"
	for ((i = 0; i < ${#words[@]}; i += 3)); do
		if [[ ${words[i]} == filter ]]; then
			program+=" | ($bindings${words[i + 2]}"$'\n)' bindings=''
		else
			arguments+=("${words[i]}" "_$i" "${words[i + 2]}")
			bindings+="\$_$i as \$${words[i + 1]} | "
		fi
	done
	read_file "$BUNDLE/config.json"
	jq "${arguments[@]}" "$program" <<<"$REPLY" >"$BUNDLE/config.json" && return
	# A test that expects cleat to fail must not pass for this reason.
	echo "cannot apply the config edits: $program" >>"$WORK/.broken"
	return 1
}

config_replace() {
	local REPLY
	config_apply && read_file "$BUNDLE/config.json" || return
	[[ $REPLY == *"$1"* ]] || fail "not in config.json: $1" || return
	printf '%s\n' "${REPLY/"$1"/"$2"}" >"$BUNDLE/config.json"
}

# Queues FILTER with the words as the array $list.
config_with_list() { # FILTER WORD...
	local word arguments=() list=''
	for word in "${@:2}"; do
		list+="${list:+, }\$w${#arguments[@]}"
		arguments+=(--arg "w${#arguments[@]}" "$word")
	done
	config "${arguments[@]}" "[$list] as \$list | $1"
}

set_command() {
	config_with_list '.process.args = $list' "$@"
}

set_script() {
	set_command sh -ec "$1"
}

add_mount() {
	config_with_list '.mounts += [{type: $list[0], source: $list[1], destination: $list[2], options: $list[3:]}]' "$@"
}

add_capability() {
	config_with_list '.process.capabilities |= (.bounding += $list | .effective += $list | .permitted += $list)' "$@"
}

use_userns() {
	config '.linux.namespaces += [{type: "user"}] |
		.linux.uidMappings = [{containerID: 0, hostID: 100000, size: 65536}] |
		.linux.gidMappings = .linux.uidMappings'
	chown -hR 100000:100000 "$ROOTFS"
}
