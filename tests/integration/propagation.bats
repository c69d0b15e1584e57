#!/usr/bin/env bats
# Which mounts travel between the host and a container. The expected values are what runc 1.4.1 does with pivot_root.

load helpers
load inspect
load volumes

# Makes the host's / shared, as systemd does, and gives $ON_ROOT a folder on that mount.
share_host_root() {
	ON_ROOT=$(mktemp -d /var/tmp/cleat-volume.XXXXXX)
	chmod 755 "$ON_ROOT"
	defer rm -r "$ON_ROOT"
	mount --make-shared /
	defer mount --make-private /
}

# The mount that holds the bundle is shared too.
share_bundle() {
	mount --bind --make-shared "$BUNDLE" "$BUNDLE"
	defer umount --lazy "$BUNDLE"
	cd "$BUNDLE" || return
}

# The container has mounted on $1/from-NAME through /mnt/NAME, and the host on $1/late. Prints, for each NAME,
# `both`, `in` (only the host's mount has arrived), `out` or `none`.
directions() { # SOURCE NAME...
	local name inside outside ways=(none in out both) result=()
	inside=$(<"/proc/$PID/mountinfo") outside=$(</proc/self/mountinfo)
	for name in "${@:2}"; do
		local way=0
		[[ $inside != *" /mnt/$name/late "* ]] || way=1
		[[ $outside != *" $1/from-$name "* ]] || way=$((way + 2))
		result+=("${ways[way]}")
	done
	echo "${result[*]}"
}

# Reads lines of `ROOT-PROPAGATION WAY WAY WAY WAY`: for a volume with no propagation option, and for a shared,
# a slave and a private one. Each is tried with bind and with rbind and the recursive option.
assert_directions() { # SOURCE [FLAG]...
	local source=$1 root expected seen name names=({,r}{plain,shared,slave,private}) rows row
	mapfile -t rows
	mkdir "$source/late" "${names[@]/#/$source/from-}"
	add_mounts none "$source" 'plain bind' 'shared bind shared' 'slave bind slave' 'private bind private' \
		'rplain rbind' 'rshared rbind rshared' 'rslave rbind rslave' 'rprivate rbind rprivate'
	add_capability CAP_SYS_ADMIN
	set_script "for name in ${names[*]}; do mount -t tmpfs tmpfs /mnt/\$name/from-\$name; done
		echo mounted; exec sleep 1000"
	for row in "${rows[@]}"; do
		read -r root expected <<<"$row"
		config --arg kind "${root#absent}" '.linux.rootfsPropagation = $kind'
		start_container "${@:2}"
		wait_output mounted
		mount -t tmpfs tmpfs "$source/late"
		seen=$(directions "$source" "${names[@]}")
		cleat delete --force "$ID"
		umount --quiet "$source/late" "$source"/from-* || true
		assert_equal "$root: $seen" "$root: $expected $expected"
	done
}

@test "a volume on the host's / mount propagates as the root's and its own option say" {
	share_host_root
	assert_directions "$ON_ROOT" <<-END
		absent      in in in none
		shared      both both in none
		rshared     both both in none
		slave       in in in none
		rslave      in in in none
		private     none none none none
		rprivate    none none none none
	END
}

@test "a volume on a mount of its own is cut off only by a recursive rootfsPropagation" {
	host_tmpfs "$WORK/source" shared
	assert_directions "$WORK/source" <<-END
		absent      in in in none
		shared      both both in none
		rshared     both both in none
		slave       both both in none
		rslave      in in in none
		private     both both in none
		rprivate    none none none none
		unbindable  both both in none
	END
}

@test "a volume on the mount that holds the root does not propagate" {
	share_bundle
	mkdir source
	assert_directions "$BUNDLE/source" <<-END
		absent      none none none none
		rshared     none none none none
	END
}

@test "a shared volume on the mount that holds the root gets a warning, whose remedy works" {
	share_bundle
	mkdir -p source/inner
	add_mounts none "$BUNDLE/source" 'plain rbind' 'shared rbind rshared'
	add_capability CAP_SYS_ADMIN
	config '.linux.rootfsPropagation = "rshared"'
	set_command mount -t tmpfs tmpfs /mnt/shared/inner
	run_container
	assert_success
	assert_stderr_has "mounts in /mnt/shared will not propagate" "bind $ROOTFS onto itself"
	# shellcheck disable=SC2154 # the harness sets it
	[[ $stderr != */mnt/plain* ]]
	refute mountpoint -q source/inner

	mount --bind "$ROOTFS" "$ROOTFS"
	run_container
	assert_success
	assert_equal "$stderr" ''
	mountpoint -q source/inner
}

@test "a user namespace receives the host's mounts, and sends none" {
	share_host_root
	use_userns
	assert_directions "$ON_ROOT" <<-END
		absent      in in in none
		rshared     in in in none
		rprivate    none none none none
	END
}

@test "a source that root clones for a user namespace has the ties of any other, and is never the host's peer" {
	share_bundle
	mount -o remount,bind,noexec "$BUNDLE"
	mount --bind "$ROOTFS/bin" "$ROOTFS/bin"
	mount -o remount,bind,exec "$ROOTFS/bin"
	mkdir source
	host_tmpfs "$WORK/source" shared
	mount -o remount,bind,noexec "$WORK/source"
	use_userns
	add_mounts none "$BUNDLE/source" 'beside rbind exec'
	add_mounts none "$WORK/source" 'apart rbind exec' 'shared rbind exec rshared'
	add_capability CAP_SYS_ADMIN
	config '.linux.rootfsPropagation = "rshared"'
	set_script 'mkdir /mnt/shared/inner; mount -t tmpfs tmpfs /mnt/shared/inner; echo mounted; exec sleep 1000'
	chmod 777 "$WORK/source"
	start_container
	wait_output mounted
	assert_mount /mnt/beside -noexec -master
	assert_mount /mnt/apart -noexec master
	assert_mount /mnt/shared -noexec master
	refute mountpoint -q "$WORK/source/inner"
}

@test "--no-pivot keeps a volume's ties to the host" {
	share_host_root
	assert_directions "$ON_ROOT" --no-pivot <<<'rshared both both in none'
}

@test "a root that is not pivoted has every kind of mount too, and receives the host's" {
	host_tmpfs "$WORK/source" shared
	add_mounts none "$WORK/source" 'slave bind rslave' 'unbindable bind unbindable' 'shared bind shared'
	for flag in --no-pivot ''; do
		[[ $flag ]] || drop_namespace mount
		create_container $flag
		assert_mount /mnt/unbindable unbindable
		assert_mount /mnt/shared shared
		mount -m -t tmpfs tmpfs "$WORK/source/late"
		assert_mount /mnt/slave/late
		cleat delete --force "$ID"
		umount "$WORK/source/late"
	done
	config '.linux.rootfsPropagation = "rshared"'
	run_container
	assert_error "this propagation needs a new mount namespace"
}

@test "a user namespace gets a shared root from a bundle that it may not enter" {
	share_bundle
	use_userns
	chmod 700 "$BUNDLE"
	config '.linux.rootfsPropagation = "rshared"'
	create_container
	assert_mount / shared -master
}

@test "the terminal does not cover the console of a /dev that is shared with the host" {
	host_tmpfs "$WORK/dev" shared
	host_devices "$WORK/dev"
	config --arg dev "$WORK/dev" '.process.terminal = true | .linux.rootfsPropagation = "rshared" |
		del(.mounts[] | select(.destination | startswith("/dev"))) |
		.mounts += [{destination: "/dev", source: $dev, options: ["rbind", "rshared"]}]'
	set_command test -t 0
	run_container </dev/null
	assert_success
	PID=$$ refute assert_mount "$WORK/dev/console"
}

@test "the console follows the host's devpts that it comes from" {
	host_tmpfs "$WORK/dev" shared
	host_devices "$WORK/dev"
	config --arg dev "$WORK/dev" '.process.terminal = true | del(.mounts[] | select(.destination | startswith("/dev"))) |
		.mounts += [{destination: "/dev", source: $dev, options: ["rbind"]}]'
	console_listen
	create_container --console-socket "$CONSOLE_SOCKET"
	assert_mount /dev/console master -shared
}

@test "a mask in a shared volume does not tie the other masks to the host" {
	host_tmpfs "$WORK/source" shared
	mkdir "$WORK/source/secret"
	add_mount bind "$WORK/source" /mnt rbind rshared
	config '.linux += {rootfsPropagation: "rshared", maskedPaths: ["/mnt/secret", "/root"]}'
	create_container
	mount -t tmpfs later "$WORK/source/secret"
	touch "$WORK/source/secret/file"
	refute test -e "/proc/$PID/root/root/file"
	assert_mount /root ro
}

@test "each propagation option gives its kind, and later host mounts arrive only in slaves" {
	host_tmpfs "$WORK/source" shared
	host_tmpfs "$WORK/source/sub"
	add_mounts none "$WORK/source" 'default rbind' \
		{'private rbind ','rprivate rbind r'}private {'slave rbind ','rslave rbind r'}slave \
		{'shared rbind ','rshared rbind r'}shared {'unbindable rbind ','runbindable rbind r'}unbindable
	add_mounts tmpfs tmpfs 'new shared'
	create_container
	for point in private rprivate rprivate/sub; do assert_mount "/mnt/$point" -shared -master; done
	for point in slave rslave rslave/sub; do assert_mount "/mnt/$point" master -shared; done
	for point in shared rshared rshared/sub new; do assert_mount "/mnt/$point" shared; done
	for point in unbindable runbindable runbindable/sub; do assert_mount "/mnt/$point" unbindable; done
	assert_mount /mnt/unbindable/sub -unbindable
	assert_mount /mnt/default -shared

	host_tmpfs "$WORK/source/late"
	assert_mount /mnt/rslave/late type=tmpfs
	refute assert_mount /mnt/rprivate/late
}

@test "several propagation options apply in their order" {
	host_tmpfs "$WORK/source" shared
	host_tmpfs "$WORK/source/sub"
	add_mounts none "$WORK/source" 'own rbind rprivate shared' 'mixed rbind rshared private'
	create_container
	assert_mount /mnt/own shared -master
	assert_mount /mnt/own/sub -shared -master
	assert_mount /mnt/mixed -shared -master
	assert_mount /mnt/mixed/sub shared master
}

@test "rootfsPropagation sets the root's kind, and set-up neither adds to the host's mounts nor removes any" {
	share_host_root
	share_bundle
	host_tmpfs "$WORK/other" shared
	host_tmpfs "$WORK/other/below"
	host_tmpfs "$ROOTFS/dev" shared
	before=$(</proc/self/mountinfo)
	while read -ru 5 kind expected; do
		config --arg kind "$kind" '.linux.rootfsPropagation = $kind'
		create_container
		# shellcheck disable=SC2086 # several words
		assert_mount / $expected
		assert_file /proc/self/mountinfo "$before"
		cleat delete --force "$ID"
	done 5<<-END
		shared shared
		rshared shared
		slave -master -shared
		rslave -master -shared
		private -master -shared
		unbindable unbindable
		runbindable unbindable
	END
}
