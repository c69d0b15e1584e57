# cleat sandbox: what it supplies of /etc, /var and /sys without being asked. tests/tools runs real programs on it.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

# Runs the next commands on a host whose /etc has only what the test puts in $ETC.
use_own_etc() {
	ETC=$WORK/etc
	mkdir -p "$ETC"
	RUN_AS=(unshare --mount sh -c 'mount --bind "$0" /etc && exec "$@"' "$ETC" "${RUN_AS[@]}")
}

put() {
	local text=$1 path
	for path in "${@:2}"; do
		mkdir -p "$(dirname "$ETC/$path")"
		echo "$text" >"$ETC/$path"
	done
}

settings_without_secrets() {
	local RUN_AS=("${RUN_AS[@]}")
	use_own_etc
	local wanted=(java-21-openjdk/security/java.security java/java-17/17.0.9/conf/net.properties ld-musl-x86_64.path
		man_db.conf maven/m2.conf ssl/openssl.cnf)
	put harmless "${wanted[@]}"
	put canary passwd group shadow gitconfig npmrc pip.conf machine-id maven/settings.xml ssl/private/key \
		pki/tls/private/key ssh/ssh_config R/Renviron.site java-21-openjdk/management/jmxremote.password \
		java/java-17/17.0.9/conf/management/jmxremote.password services
	chown "$CALLER" "$ETC/services"
	chmod 600 "$ETC/services"

	box --network host -- sh -c 'cd /etc; grep -rl canary .; grep -rl harmless . | cut -c 3- | sort'
	assert_output "${wanted[@]}"

	# A share may add a file to a folder that is otherwise a default, or ask for a secret.
	box --ro "$ETC/npmrc:/etc/java-21-openjdk/new" --ro /etc/maven/settings.xml -- \
		cat /etc/java-21-openjdk/new /etc/maven/settings.xml /etc/maven/m2.conf
	assert_output canary canary harmless
}

@test "sandbox: /etc has what programs need, and no secret or account of the host" {
	for_both settings_without_secrets
}

one_account() {
	local name=sandbox ids=$CALLER:$CALLER
	((CALLER)) || name=nobody ids=65534:65534
	box -- sh -c 'cat /etc/passwd /etc/group; echo "$(whoami) $USER $LOGNAME $HOME $SHELL"'
	assert_output "$name:x:$ids:$name:/tmp:/bin/sh" "$name:x:${ids#*:}:" "$name $name $name /tmp /bin/sh"
	box --env USER=ada --env HOME=/var/tmp --env SHELL=$'/bin/sh\nroot::0:0::/:' -- sh -c 'cat /etc/passwd; echo $LOGNAME'
	assert_output "ada:x:$ids:ada:/var/tmp:/bin/sh" ada
}

@test "sandbox: the only account is the command's, and agrees with its variables" {
	for_both one_account
}

scratch_only() {
	box --tmp-size 1M -- sh -c '
		awk "\$6 !~ /^ro/ && \$5 !~ /^\/dev\// { print \$5 }" /proc/self/mountinfo | sort -u
		find /etc /var /sys/ -writable ! -type l
		head -c 600000 /dev/zero >/tmp/a && ls -A /var/tmp
		head -c 600000 /dev/zero >/var/tmp/b || echo full
		ls -A /tmp; stat -c %a /tmp /var/tmp; cat /sys/devices/system/cpu/online'
	assert_output /proc /tmp /var/tmp /var/tmp full a 1777 1777 "$(</sys/devices/system/cpu/online)"
}

@test "sandbox: only scratch space is writable, and /var/tmp counts towards the size of /tmp" {
	for_both scratch_only
}

@test "sandbox: a rootfs keeps its own /etc" {
	box --rootfs "$ROOTFS" -- sh -c 'cat /etc/passwd; echo "${USER-unset}"; ls /sys/devices/system'
	assert_output "$(<"$ROOTFS/etc/passwd")" unset cpu
}

@test "annotations put files and folders into a new tmpfs, and nowhere else" {
	add_mount tmpfs tmpfs /mnt ro
	config '.annotations = {"run.cleat.file:/mnt/a/b": "text\n", "run.cleat.folder:/mnt/a": "1750"}'
	set_script 'cat /mnt/a/b; stat -c %a /mnt/a /mnt/a/b'
	run_container
	assert_output text 1750 644

	refuses() {
		config --arg key "$1" --arg value "$2" '.annotations = {($key): $value}'
		run_container
		assert_error "$1" "$3"
	}
	refuses run.cleat.file:/mnt/../etc/new text "/etc/new is not in a new tmpfs"
	refuses run.cleat.file:/mnt text "/mnt is not in a new tmpfs"
	refuses run.cleat.file:mnt/a text "absolute path"
	refuses run.cleat.folder:/mnt/a rwx "octal mode"
}

@test "annotations make nothing through a link that tmpcopyup brought from the image" {
	mkdir -p "$ROOTFS/copied/real"
	ln -s real "$ROOTFS/copied/link"
	add_mount tmpfs tmpfs /copied tmpcopyup
	config '.annotations = {"run.cleat.file:/copied/real/a": "text"}'
	set_command cat /copied/real/a
	run_container
	assert_output text

	local key
	for key in file:/copied/link/a folder:/copied/link; do
		config --arg key "run.cleat.$key" '.annotations = {($key): "777"}'
		run_container
		assert_error "${key#*:} through a link of the image"
	done
}

@test "explain shows what the annotations add, but not a file's text" {
	add_mount tmpfs tmpfs /mnt
	config '.linux.devices = [{path: "/dev/zero", type: "c", major: 1, minor: 5, fileMode: 384}] |
		.annotations = ({"file:/mnt/a": "canary", "folder:/mnt/b": "1750", cpus: "0", "own-devices": "true",
			"regular-masks": "true", "kill-after": "3s", "die-with-parent": "true"} | with_entries(.key |= "run.cleat." + .))'
	run_cleat explain --json
	assert_json '.mounts[-1].contents == [{path: "/mnt/a", type: "file", fileMode: 420}, {path: "/mnt/b", type: "folder", fileMode: 1000}]
		and .process.cpus == "0" and .devices[0].ownNode and .regularMasks
		and .supervision.killAfterSeconds == 3 and .supervision.dieWithParent'
	run_cleat explain
	assert_output_has 'file /mnt/a 0644' 'folder /mnt/b 1750' processors 'a node of its own' 'empty regular files' '3 s' \
		'dies with the parent'
	[[ $output != *canary* ]] || fail "$output"
}
