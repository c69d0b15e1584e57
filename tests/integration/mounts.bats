#!/usr/bin/env bats
# The root, mounts and their options, masked and read-only paths.

load helpers
load inspect
load volumes

@test "the root is pivoted and read-only, with the default mounts and nothing of the host's" {
	chmod 755 "$ROOTFS/proc"
	set_script 'stat -c %a /proc /dev/shm; ls /; touch /file'
	create_container
	assert_mount / ro
	assert_mount /proc type=proc
	assert_mount /sys type=sysfs ro nosuid nodev noexec
	assert_mount /dev type=tmpfs nosuid fs:mode=755
	assert_mount /dev/pts type=devpts fs:ptmxmode=666 fs:gid=5
	assert_mount /dev/shm type=tmpfs nosuid nodev noexec
	assert_mount /dev/mqueue type=mqueue
	assert_equal "$(grep -cvE '^([^ ]+ ){4}/(dev|proc|sys| )' "/proc/$PID/mountinfo")" 0
	# Entering the namespace leads to its real root, which a mere chroot would leave the host's.
	capture nsenter --mount --target "$PID" /bin/busybox stat -c %i /
	assert_output "$(stat -c %i "$ROOTFS")"
	cleat start "$ID"
	wait_output 'Read-only file system' "$ERR"
	assert_table "$OUT" 555 1777 bin dev etc mnt proc root run sys tmp
}

@test "a writable root keeps the mounts below it, and writes reach the bundle" {
	host_tmpfs "$ROOTFS/mnt"
	echo below >"$ROOTFS/mnt/file"
	config '.root.readonly = false'
	set_command cp /mnt/file /copy
	run_container
	assert_success
	assert_file "$ROOTFS/copy" below
}

@test "--no-pivot enters the root, hides the host's proc and sys, and exec follows" {
	echo inside >"$ROOTFS/marker"
	set_script 'cat /../../marker /proc/1/comm; exec sleep 1000'
	start_container --no-pivot
	wait_output $'inside\nsh'
	assert_mount / ro
	run_cleat exec "$ID" cat /marker
	assert_output inside
}

@test "every flag reaches a new file system, and the last of two opposites wins" {
	add_mounts tmpfs tmpfs 'plain defaults' 'set ro nosuid nodev noexec nosymfollow nodiratime noatime' \
		'cleared ro nosuid nodev noexec nosymfollow nodiratime noatime rw suid dev exec symfollow diratime atime' \
		'strict strictatime' 'unstrict strictatime nostrictatime' 'relative relatime' 'unrelative norelatime' \
		'super sync dirsync lazytime' 'unsuper sync lazytime async nolazytime' \
		'quiet silent loud iversion noiversion mand nomand' 'data size=1m nr_inodes=99 mode=710 uid=3 gid=4'
	create_container
	assert_mount /mnt/plain rw relatime -nosuid -nodev -noexec
	assert_mount /mnt/set ro nosuid nodev noexec nosymfollow nodiratime noatime
	assert_mount /mnt/cleared rw -nosuid -nodev -noexec -nosymfollow -nodiratime -noatime fs:rw
	assert_mount /mnt/strict -relatime -noatime
	assert_mount /mnt/unstrict relatime
	assert_mount /mnt/relative relatime
	assert_mount /mnt/unrelative -noatime
	assert_mount /mnt/super fs:sync fs:dirsync fs:lazytime
	assert_mount /mnt/unsuper -fs:sync -fs:lazytime
	assert_mount /mnt/quiet type=tmpfs -fs:mand
	assert_mount /mnt/data fs:size=1024k fs:nr_inodes=99 fs:mode=710 fs:uid=3 fs:gid=4
}

@test "a bind mount sets the flags it names, and clears them" {
	host_tmpfs "$WORK/open"
	host_tmpfs "$WORK/open/sub"
	host_tmpfs "$WORK/strict" nosuid,nodev,noexec,nosymfollow,noatime,nodiratime
	cp "$ROOTFS/bin/busybox" "$WORK/strict/echo"
	add_mounts none "$WORK/open" 'set rbind ro nosuid nodev noexec nosymfollow noatime nodiratime'
	add_mounts none "$WORK/strict" 'kept bind' 'exec bind exec' 'cleared bind suid dev exec symfollow relatime diratime'
	set_command /mnt/exec/echo ran
	create_container
	assert_mount /mnt/set ro nosuid nodev noexec nosymfollow noatime nodiratime fs:rw
	assert_mount /mnt/set/sub rw -nosuid -noexec
	assert_mount /mnt/kept nosuid nodev noexec nosymfollow noatime
	assert_mount /mnt/cleared relatime -nosuid -nodev -noexec -nosymfollow -noatime -nodiratime
	PID=$$ assert_mount "$WORK/open" rw -nosuid
	cleat start "$ID"
	wait_output ran
}

@test "recursive options reach the mounts below a bind mount" {
	for folder in '' /sub; do
		host_tmpfs "$WORK/open$folder"
		host_tmpfs "$WORK/strict$folder" nosuid,nodev,noexec,nosymfollow,noatime,nodiratime
	done
	mount -o remount,bind,ro "$WORK/strict/sub"
	add_mounts none "$WORK/open" 'set rbind rro rnosuid rnodev rnoexec rnosymfollow rnoatime rnodiratime' \
		'strict rbind rstrictatime' 'unrelative rbind rnorelatime'
	add_mounts none "$WORK/strict" 'cleared rbind rrw rsuid rdev rexec rsymfollow rdiratime' \
		'relative rbind rrelatime' 'atime rbind ratime' 'unstrict rbind rstrictatime rnostrictatime'
	create_container
	for folder in '' /sub; do
		assert_mount "/mnt/set$folder" ro nosuid nodev noexec nosymfollow noatime nodiratime
		assert_mount "/mnt/strict$folder" -relatime -noatime
		assert_mount "/mnt/unrelative$folder" -noatime
		assert_mount "/mnt/cleared$folder" rw -nosuid -nodev -noexec -nosymfollow -nodiratime noatime
		assert_mount "/mnt/relative$folder" relatime
		assert_mount "/mnt/atime$folder" -noatime
		assert_mount "/mnt/unstrict$folder" relatime
	done
}

@test "bind is decided by the option: files, folders, pipes, relative, linked and just mounted sources" {
	mkdir "$BUNDLE/data"
	echo text >"$BUNDLE/data/file"
	mkfifo "$BUNDLE/data/fifo"
	ln -s data/file "$BUNDLE/link"
	host_tmpfs "$BUNDLE/data/sub"
	: >"$BUNDLE/data/sub/below"
	config '.mounts += [{source: "data/file", destination: "/mnt/new/untyped", options: ["bind"]},
		{type: "tmpfs", source: "link", destination: "/etc/group", options: ["rbind"]}]'
	add_mounts none data 'flat bind' 'deep rbind'
	add_mounts bind "$BUNDLE/data/fifo" 'fifo bind'
	add_mounts none rootfs/mnt/flat 'earlier bind'
	set_script 'cat /mnt/new/untyped /etc/group; find /mnt -name below; [ -p /mnt/fifo ]; echo new >/mnt/flat/new
		cat /mnt/earlier/file'
	cd /
	run_container --bundle "$BUNDLE"
	assert_success
	assert_output text text /mnt/deep/sub/below text
	assert_file "$BUNDLE/data/new" new
}

@test "destinations are resolved inside the root, however they are spelled, and in order" {
	mkdir "$ROOTFS/var" "$WORK/outside"
	ln -s /run "$ROOTFS/var/run"
	ln -s "../../../../../../../..$WORK/outside" "$ROOTFS/up"
	ln -s /not/yet/there "$ROOTFS/etc/dangling"
	echo text >"$WORK/file"
	for destination in /var/run/x /test//test/ relative/./path /mnt/../../../dots /up/new '/with space' \
		/mnt/covered/first /mnt/covered /mnt/covered/last; do
		add_mount tmpfs tmpfs "$destination"
	done
	add_mount none "$WORK/file" /etc/dangling bind
	set_script 'ls /mnt/covered; cat /etc/dangling'
	create_container
	for point in /run/x /test/test /relative/path /dots "$WORK/outside/new" '/with\040space' /not/yet/there; do
		assert_mount "$point"
	done
	refute test -e "$WORK/outside/new"
	cleat start "$ID"
	wait_output text
	assert_table "$OUT" last text
}

@test "a tmpfs has the mode it names on every run, and otherwise that of the folder it covers" {
	mkdir -m 2750 "$ROOTFS/private"
	add_mount tmpfs tmpfs /tmp
	add_mount tmpfs tmpfs /tmp/t mode=0444
	add_mount tmpfs tmpfs /made mode=0444
	add_mount tmpfs tmpfs /private
	add_mount tmpfs tmpfs /mnt ro
	set_script 'stat -c %a /tmp /tmp/t /made /private /mnt; touch /mnt/file'
	for _ in first second; do
		run_container
		assert_output 1777 444 444 2750 755
		assert_stderr_has 'Read-only file system'
	done
}

@test "tmpcopyup seeds a tmpfs with the folder's content and leaves the image alone" {
	mkdir -p "$ROOTFS/data/deep/er" "$ROOTFS/sealed"
	echo text | tee "$ROOTFS/sealed/file" >"$ROOTFS/data/deep/er/file"
	ln -s /etc/passwd "$ROOTFS/data/link"
	chown -h 12:34 "$ROOTFS/data/"{deep/er,deep/er/file,link}
	chmod 4755 "$ROOTFS/data/deep/er/file"
	chmod 1775 "$ROOTFS/data/deep/er"
	add_mount tmpfs tmpfs /data tmpcopyup
	add_mount tmpfs tmpfs /sealed tmpcopyup ro
	add_mount tmpfs tmpfs /absent tmpcopyup
	set_script 'cd /data; cat deep/er/file /sealed/file; stat -c "%a %u:%g" deep/er deep/er/file link
		readlink link; touch new /absent/new /sealed/new'
	run_container
	assert_output text text '1775 12:34' '4755 12:34' '777 12:34' /etc/passwd
	assert_error '/sealed/new: Read-only file system'
	refute test -e "$ROOTFS/data/new"
}

@test "copy-symlink recreates a link and mounts nothing" {
	ln -s ../etc/passwd "$WORK/link"
	add_mount bind "$WORK/link" /mnt/link bind copy-symlink
	set_script 'readlink /mnt/link; ! grep /mnt/link /proc/self/mountinfo'
	for _ in first second; do
		run_container
		assert_success
		assert_output ../etc/passwd
	done
}

@test "remount changes an earlier mount, and a read-only /dev is filled first" {
	mkdir "$WORK/data"
	add_mounts tmpfs tmpfs 'new size=1m' 'new remount ro size=2m'
	add_mounts none "$WORK/data" 'bound bind' 'bound bind remount ro noexec'
	config '(.mounts[] | select(.destination == "/dev")).options += ["ro"]'
	set_script 'echo >/dev/null; ls /dev/pts/ptmx /dev/stdout; touch /dev/shm/file /dev/file'
	create_container
	assert_mount /mnt/new ro fs:size=2048k
	assert_mount /mnt/bound ro noexec fs:rw
	assert_equal "$(grep -c ' /mnt/' "/proc/$PID/mountinfo")" 2
	cleat start "$ID"
	wait_status stopped
	assert_table "$OUT" /dev/pts/ptmx /dev/stdout
	assert_file "$ERR" 'touch: /dev/file: Read-only file system'
}

@test "an overlay is mounted from its options" {
	mkdir "$WORK"/{lower1,lower2,upper,scratch}
	echo one >"$WORK/lower1/one"
	echo two >"$WORK/lower2/two"
	add_mount overlay overlay /mnt "lowerdir=$WORK/lower1:$WORK/lower2" "upperdir=$WORK/upper,workdir=$WORK/scratch"
	set_script 'cat /mnt/one /mnt/two >/mnt/both'
	run_container
	assert_success
	assert_table "$WORK/upper/both" one two
}

# Each layer has a file of its own. Sets $REPLY to the option.
make_layers() { # COUNT NAME
	local layers=("$WORK/$2"{01..40}) layer
	layers=("${layers[@]:0:$1}")
	mkdir "${layers[@]}"
	for layer in "${layers[@]}"; do : >"$layer/${layer: -2}"; done
	printf -v REPLY '%s:' "${layers[@]//,/\\,}"
	REPLY=lowerdir=${REPLY%:}
}

@test "an overlay takes long paths, and commas and quotes in them" {
	printf -v long '%0240d' 0
	mkdir -p "$WORK/$long/"{upper,scratch}
	make_layers 2 'a,"b'
	add_mount overlay overlay /mnt/odd "$REPLY"
	make_layers 8 layer
	add_mount overlay overlay /mnt/long nosuid noatime "$REPLY" "upperdir=$WORK/$long/upper" "workdir=$WORK/$long/scratch"
	set_script 'ls /mnt/odd; ls /mnt/long | wc -l; echo new >/mnt/long/new'
	create_container
	assert_mount /mnt/long type=overlay nosuid noatime
	assert_equal "$(grep -c ' /mnt/long ' "/proc/$PID/mountinfo")" 1
	cleat start "$ID"
	wait_status stopped
	assert_table "$OUT" 01 02 8
	assert_file "$WORK/$long/upper/new" new
}

@test "an overlay takes more layers than fit in a page" {
	require kernel 6.8
	printf -v long '%0100d' 0
	make_layers 40 "$long"
	add_mount overlay overlay /mnt "$REPLY"
	set_script 'ls /mnt | wc -l'
	run_container
	assert_output 40
}

@test "a host's root and its proc go below /hostfs, and take further mounts" {
	mkdir -p "$WORK/host/proc"
	mount --bind /proc "$WORK/host/proc"
	defer umount "$WORK/host/proc"
	add_mount bind "$WORK/host" /hostfs rbind ro
	add_mount bind /proc /hostfs/proc rbind ro
	add_mount tmpfs tmpfs /hostfs/proc/sys
	set_script 'cat /proc/1/comm; ls /hostfs/proc/sys; test -d /hostfs/proc/'$$
	run_container
	assert_success
	assert_output sh

	# The container's own /proc may be the very same filesystem.
	drop_namespace pid
	config '(.mounts[] | select(.destination == "/proc")) |= {destination, source: "/proc", options: ["rbind"]}'
	set_command ls /hostfs/proc/sys
	run_container
	assert_success
	assert_output ''
	ln -s /proc/sys "$ROOTFS/link"
	add_mount tmpfs tmpfs /link
	run_container
	assert_error "/link is inside /proc"
}

@test "src-nofollow and dest-nofollow mean the link itself" {
	echo text >"$WORK/file"
	ln -s file "$WORK/link"
	echo kept >"$ROOTFS/mnt/target"
	ln -s target "$ROOTFS/mnt/covered"
	ln -s target "$ROOTFS/mnt/both"
	add_mounts bind "$WORK/file" 'covered bind dest-nofollow' 'absent bind dest-nofollow' 'plain bind src-nofollow'
	add_mounts bind "$WORK/link" 'link bind src-nofollow' 'both bind src-nofollow dest-nofollow'
	set_script 'cd /mnt; cat covered absent plain target; readlink link; readlink both'
	run_container
	assert_output text text text kept file file
}

@test "naming a flag resets a bind mount's other flags, except ro and those that a user namespace locks" {
	host_tmpfs "$WORK/strict" nosuid,nodev,noexec,noatime,nodiratime
	host_tmpfs "$WORK/sealed"
	mount -o remount,bind,ro "$WORK/sealed"
	add_mounts none "$WORK/strict" 'rw bind rw' 'nodev bind nodev' 'recursive bind rro'
	add_mounts none "$WORK/sealed" 'sealed bind nodev'
	add_mounts tmpfs tmpfs 'strongest strictatime noatime' 'stronger noatime relatime'
	create_container
	assert_mount /mnt/rw -nosuid -nodev -noexec noatime nodiratime
	assert_mount /mnt/nodev -nosuid nodev -noexec
	assert_mount /mnt/recursive ro nosuid nodev noexec
	assert_mount /mnt/sealed ro nodev
	assert_mount /mnt/strongest -noatime -relatime
	assert_mount /mnt/stronger noatime
	cleat delete --force "$ID"
	use_userns
	create_container
	assert_mount /mnt/rw nosuid nodev noexec noatime nodiratime
}

@test "an option for another kind of mount is ignored, and an unknown one on a bind mount is a warning" {
	add_mounts none "$ROOTFS/etc" 'bound bind tmpcopyup sideways'
	add_mounts tmpfs tmpfs 'new copy-symlink src-nofollow'
	set_command ls /mnt/bound/passwd
	run_container
	assert_success
	assert_output /mnt/bound/passwd
	assert_stderr_has warning '"sideways"'
}

@test "dots in a destination are taken as text, and a remount finds its mount through the image's link" {
	ln -s /run "$ROOTFS/link"
	add_mount tmpfs tmpfs /absent/../mnt
	add_mount tmpfs tmpfs /link ro nosuid
	add_mount tmpfs tmpfs /link remount rw size=2m
	create_container
	assert_mount /mnt type=tmpfs
	refute test -e "$ROOTFS/absent"
	assert_mount /run rw -nosuid fs:size=2048k
}

@test "tmpcopyup takes along what is mounted in the folder, and device nodes" {
	echo text >"$WORK/file"
	mknod "$ROOTFS/run/zero" c 1 5
	add_mount bind "$WORK/file" /run/file bind
	add_mount tmpfs tmpfs /run tmpcopyup
	set_script 'cat /run/file; stat -c %t:%T /run/zero'
	run_container
	assert_output text 1:5
}

@test "a read-only path leaves the mounts below it as they are, and paths may be relative" {
	echo hidden >"$ROOTFS/key"
	ln -s / "$ROOTFS/top"
	add_mount tmpfs tmpfs /mnt
	add_mount tmpfs tmpfs /mnt/open
	add_mount bind /sys /host-sys rbind ro
	config '.root.readonly = false | .linux.maskedPaths += ["key", ""] | .linux.readonlyPaths += ["mnt", "/top"]'
	set_command cat /key
	create_container
	assert_mount / ro
	assert_mount /mnt ro
	assert_mount /mnt/open rw
	assert_mount /host-sys ro
	assert_mount /host-sys/fs/cgroup rw
	assert_file "/proc/$PID/root/key" ''
}

@test "idmap takes crun's ranges, and applies to a new filesystem too" {
	require kernel 6.3
	host_tmpfs "$WORK/source"
	touch "$WORK/source/file"
	chown 1:2 "$WORK/source/file"
	add_mounts none "$WORK/source" 'bound bind idmap=uids=0-100000-1#1-100500-9;gids=@0-700-10'
	set_command stat -c %u:%g /mnt/bound/file
	use_userns
	run_container
	assert_output 500:702

	new_container plain
	add_mounts tmpfs tmpfs 'new idmap=uids=0-1000-10;gids=0-2000-10'
	set_command stat -c %u:%g /mnt/new
	run_container
	assert_output 1000:2000
}

@test "a mount on / becomes the root" {
	cp -a "$ROOTFS" "$WORK/other"
	echo other >"$WORK/other/marker"
	config --arg other "$WORK/other" '.mounts = [{destination: "/", source: $other, options: ["rbind"]}] + .mounts'
	set_command cat /marker /proc/1/comm
	run_container
	assert_output other cat
}

@test "idmap shifts the owners of one mount, and ridmap of those below it too" {
	require kernel 6.3
	host_tmpfs "$WORK/source"
	host_tmpfs "$WORK/source/sub"
	touch "$WORK/source/"{,sub/}file
	chown 1:2 "$WORK/source/"{,sub/}file
	add_mounts none "$WORK/source" 'top rbind idmap' 'all rbind ridmap' 'implied bind'
	config '(.mounts[] | select(.destination | startswith("/mnt/"))) += {
		uidMappings: [{containerID: 0, hostID: 1000, size: 10}], gidMappings: [{containerID: 0, hostID: 2000, size: 10}]} |
		.process.user = {uid: 1000, gid: 2000}'
	set_script 'cd /mnt; stat -c %u:%g top/file top/sub/file all/sub/file implied/file; touch top/new'
	run_container
	assert_success
	assert_output 1001:2002 1:2 1001:2002 1001:2002
	assert_equal "$(stat -c %u:%g "$WORK/source/new")" 0:0
}

@test "idmap without mappings uses the container's" {
	require kernel 6.3
	host_tmpfs "$WORK/source"
	use_userns
	add_mounts none "$WORK/source" 'mapped bind idmap' 'plain bind'
	set_script 'stat -c %u /mnt/mapped /mnt/plain; touch /mnt/mapped/new'
	run_container
	assert_success
	assert_output 0 65534
	assert_equal "$(stat -c %u:%g "$WORK/source/new")" 0:0
}

@test "in a user namespace, the host's flags on the root and on sources are kept, and stay locked" {
	use_userns
	mount --bind -o nosuid,nodev,noatime "$ROOTFS" "$ROOTFS"
	defer umount --lazy "$ROOTFS"
	host_tmpfs "$WORK/locked" noexec
	mount -o remount,bind,ro "$WORK/locked"
	add_mounts none "$WORK/locked" 'plain rbind' 'more rbind nosuid'
	add_capability CAP_SYS_ADMIN
	set_script 'mount -o remount,bind,rw /mnt/plain || echo refused; exec sleep 1000'
	start_container
	wait_output refused
	assert_mount / ro nosuid nodev noatime
	assert_mount /mnt/plain ro noexec
	assert_mount /mnt/more ro noexec nosuid
}

@test "in a user namespace, the folder of message queues belongs to the container's root" {
	use_userns
	set_command stat -c %u /dev/mqueue
	run_container
	assert_output 0
}

@test "on cgroup v1, a joined cgroup namespace finds its own path below the cgroup mount" {
	require cgroup v1
	require controller pids
	background unshare --cgroup sleep 1000
	wait_for refute test "/proc/$!/ns/cgroup" -ef /proc/self/ns/cgroup
	drop_namespace cgroup
	config --arg path "/proc/$!/ns/cgroup" '.linux.namespaces += [{type: "cgroup", $path}]'
	set_script 'grep -x 1 "/sys/fs/cgroup/pids$(grep :pids: /proc/self/cgroup | cut -d : -f 3)/cgroup.procs"'
	run_container
	assert_output 1
}

@test "on cgroup v2, the cgroup mount shows the root of a joined cgroup namespace" {
	require cgroup v2
	background unshare --cgroup sleep 1000
	wait_for refute test "/proc/$!/ns/cgroup" -ef /proc/self/ns/cgroup
	drop_namespace cgroup
	config --arg path "/proc/$!/ns/cgroup" '.linux.namespaces += [{type: "cgroup", $path}]'
	set_script 'stat -c %i /sys/fs/cgroup'
	run_container
	assert_output "$(stat -c %i "/sys/fs/cgroup$(cut -d : -f 3 /proc/self/cgroup)")"
}

@test "on cgroup v2, a cgroup mount without a cgroup namespace follows the host's only in a user namespace" {
	require cgroup v2
	mount --make-shared /sys/fs/cgroup
	defer mount --make-private /sys/fs/cgroup
	drop_namespace cgroup
	create_container
	assert_mount /sys/fs/cgroup ro -master -shared
	cleat delete --force "$ID"
	use_userns
	create_container
	assert_mount /sys/fs/cgroup ro master -shared
}

@test "on cgroup v1, the hierarchies take the atime mode of the cgroup mount" {
	require cgroup v1
	require controller pids
	config '(.mounts[] | select(.type == "cgroup")).options = ["ro", "noatime"]'
	create_container
	assert_mount /sys/fs/cgroup/pids ro noatime
}

@test "masking the root is refused by name" {
	config '.linux.maskedPaths = ["/etc/passwd", "//."]'
	run_container
	assert_error "linux.maskedPaths[1]: masking the root"
}

@test "an empty masked path names nothing, but counts in the index of an error" {
	config '.linux.maskedPaths = ["", "/etc/passwd"] | .linux.readonlyPaths = [""]'
	set_script 'wc -c </etc/passwd'
	run_container
	assert_output 0
	ln -s loop "$ROOTFS/loop"
	config '.linux.maskedPaths = ["", "/loop"]'
	run_container
	assert_error "linux.maskedPaths[1]: cannot open /loop"
}

@test "root may lift a source's flags for a user namespace, and leave out the mounts below it" {
	use_userns
	host_tmpfs "$WORK/locked" noexec,shared
	host_tmpfs "$WORK/locked/sub"
	add_mounts none "$WORK/locked" 'lifted rbind exec' 'flat bind'
	config '.linux.rootfsPropagation = "shared"'
	create_container
	assert_mount /mnt/lifted -noexec master -shared
	assert_mount /mnt/flat noexec master -shared
	refute assert_mount /mnt/flat/sub
}

@test "a cgroup mount in a /sys that is shared with the host leaves the host's cgroups in sight" {
	mount --make-rshared /sys
	defer mount --make-rprivate /sys
	config '.linux |= (.rootfsPropagation = "rshared" | .maskedPaths = []) |
		(.mounts[] | select(.destination == "/sys")) |= {destination, source: "/sys", options: ["rbind", "rshared"]}'
	before=$(</proc/self/mountinfo)
	create_container
	assert_mount /sys/fs/cgroup ro
	assert_file /proc/self/mountinfo "$before"
}

@test "masked paths read as empty, read-only paths refuse writes, and absent ones are skipped" {
	mkdir "$ROOTFS/secret" "$ROOTFS/fixed"
	echo hidden | tee "$ROOTFS/secret/file" "$ROOTFS/fixed/file" "$ROOTFS/one" >"$ROOTFS/key"
	ln -s /key "$ROOTFS/link"
	add_mount tmpfs tmpfs /mnt nosuid noexec
	config '.root.readonly = false | .linux.maskedPaths += ["/secret", "/link", "/proc/version", "/absent", "/one/x"] |
		.linux.readonlyPaths += ["/fixed", "/one", "/mnt", "/absent"]'
	set_script 'ls /secret; cat /key /proc/version /fixed/file
		for path in /secret/new /fixed/new /one /mnt/new /proc/sys/kernel/domainname /free; do
			echo changed >$path && echo "wrote $path"
		done'
	create_container
	assert_mount /mnt ro nosuid noexec
	cleat start "$ID"
	wait_status stopped
	assert_table "$OUT" hidden 'wrote /free'
	refute test -e "$ROOTFS/absent"
}

@test "a read-only path inside /proc holds when all of /proc is listed before it" {
	touch "$WORK/meminfo"
	add_mount bind "$WORK/meminfo" /proc/meminfo bind rw
	config '.linux.readonlyPaths = ["/proc", "/proc/meminfo"]'
	set_script 'echo changed >/proc/meminfo'
	run_container
	assert_stderr_has 'Read-only file system'
	assert_file "$WORK/meminfo" ''
}

@test "bad roots, mounts and paths are refused" {
	ln -s loop "$ROOTFS/loop"
	assert_each_refused <<-'END'
		del(.root) => root
		.root.path = "absent" => root.path & absent
		.root.path = "config.json" => root.path & directory
		.mounts += [{type: "tmpfs"}] => mounts[ & destination
		.mounts += [{destination: "/mnt", source: "/absent/source", options: ["bind"]}] => mounts[ & /absent/source
		.mounts += [{destination: "/mnt", options: ["bind"]}] => mounts[ & source
		.mounts += [{destination: "/mnt", source: "config.json", options: ["bind"]}] => mounts[ & /mnt & directory
		.mounts += [{destination: "/etc/passwd", type: "tmpfs"}] => mounts[ & /etc/passwd & directory
		.mounts += [{destination: "/loop/x", type: "tmpfs"}] => mounts[ & /loop/x
		.mounts += [{destination: "/mnt", type: "nosuchfs"}] => mounts[ & nosuchfs
		.mounts += [{destination: "/mnt", type: "tmpfs", options: ["colour=red"]}] => mounts[ & colour
		.mounts += [{destination: "/mnt", type: "tmpfs", options: ["size=big"]}] => mounts[ & size
		.mounts += [{destination: "/mnt", source: "rootfs", options: ["bind", "ro=true"]}] => mounts[ & ro=true
		.mounts += [{destination: "/mnt", type: "cgroup", options: ["readonly"]}] => mounts[ & readonly
		.mounts += [{destination: "/proc", type: "tmpfs"}] => mounts[ & /proc
		.mounts += [{destination: "/proc/sys", source: "rootfs", options: ["bind"]}] => mounts[ & /proc/sys
		.mounts += [{destination: "/mnt", source: "rootfs", options: ["bind", "idmap"]}] => mounts[ & idmap
		.mounts += [{destination: "/mnt", source: "rootfs", options: ["bind", "NOSUID"]}] => mounts[ & NOSUID
		.mounts += [{destination: "/mnt", source: "rootfs", options: ["bind", "idmap=uids=0-1"]}] => mounts[ & uids=0-1
		.mounts += [{destination: "/mnt", type: "overlay", options: ["upperdir=" + "/x" * 40000]}] => mounts[ & upperdir & longer
		.mounts += [{destination: "/mnt", source: "rootfs", options: ["bind"], uidMappings: [{containerID: 0, hostID: 1, size: 1}]}] => mounts[ & gidMappings
		.linux.rootfsPropagation = "sideways" => linux.rootfsPropagation & sideways
	END
}

@test "a destination given by its path on the host is inside the root" {
	add_mount tmpfs tmpfs "$ROOTFS/mnt" size=4m
	set_command df -k /mnt
	run_container
	assert_match "$output" ' 4096 .* /mnt$'
}
