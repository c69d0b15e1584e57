# The sections of tests/bench/measure for the backends that have a guest. The row `cleat` runs the bundle's
# static `true`, as bare runsc does. The row `host-usr` has the default view, and so the host's `true` and its libraries.
# shellcheck shell=bash disable=SC2154 # variables of measure

sandbox_on() { # BACKEND
	echo "$bin/cleat --root $state/guests sandbox --backend $1"
}

# Prints the command for `true` in the kept sandbox of that name.
true_in() { # NAME
	echo "$bin/cleat --root $state/guests sandbox --in $1 -- true"
}

close_kept() { # NAME...
	local name
	for name; do "$bin/cleat" --root "$state/guests" delete --force "$name"; done
}

race_runsc() {
	local runsc="runsc --root $state/runsc --network=none --ignore-cgroups"
	bundle plain 'del(.linux.cgroupsPath)'
	bundle idle 'del(.linux.cgroupsPath) | .process.args = ["sleep", "9999"]'
	echo
	runsc --version | sed -n 1p
	table "gvisor: a sandbox for true" $(((rounds + 3) / 4)) "cleat||$(sandbox_on gvisor) --rootfs root -- true" \
		"runsc||$runsc --rootless run --bundle plain c" "host-usr||$(sandbox_on gvisor) -- true"

	$(sandbox_on gvisor) --keep gvisor --rootfs root
	$(sandbox_on gvisor) --keep host-usr
	$(sandbox_on namespaces) --keep namespaces --rootfs root
	$runsc run --detach --bundle idle idle
	table "gvisor: true in a kept sandbox" "$rounds" "cleat||$(true_in gvisor)" "runsc||$runsc exec idle true" \
		"host-usr||$(true_in host-usr)" "namespaces||$(true_in namespaces)"
	$runsc delete --force idle
	close_kept gvisor host-usr namespaces
}

# runsc gives its standard streams to nobody, so it gets only pipes and a null device of our own.
section_gvisor() {
	mknod -m 666 null c 1 3
	mount --bind null /dev/null
	race_runsc </dev/null 2>&1 | cat
	umount /dev/null
}

# Writes the script `bare`. It runs the QEMU of the kept sandbox again, with the same kernel and devices, but with no
# confinement, and with an init that only powers off.
write_bare_qemu() {
	local pid words server=(/usr/lib/qemu/virtiofsd -o "source=$PWD/root,sandbox=chroot,log_level=err")
	[[ ! -x /usr/libexec/virtiofsd ]] || server=(/usr/libexec/virtiofsd "--shared-dir=$PWD/root" --sandbox=chroot --log-level=error)
	pid=$(pgrep '^qemu-system')
	mapfile -d '' words <"/proc/$pid/cmdline"
	cp "/proc/$pid/root/tools/kernel" kernel
	install "$bin/power-off" init
	echo init | busybox cpio -o -H newc >initramfs 2>/dev/null
	words=("${words[@]/#\/tools/$PWD}")
	words=("${words[@]/#socket,id=files,*/socket,id=files,path=$PWD/files}")
	words=("${words[@]/#socket,id=stream,*/null,id=stream}")
	words=("${words[@]/#socket,id=control,*/null,id=control}")
	cat >bare <<-END
		#!/bin/sh -e
		rm -f files
		exec >bare.log 2>&1
		${server[*]@Q} --socket-path=$PWD/files &
		until [ -S files ]; do kill -0 \$!; done
		${words[*]@Q}
	END
	chmod +x bare
}

race_qemu() { # BACKEND LABEL
	write_bare_qemu
	$(sandbox_on namespaces) --keep namespaces --rootfs root
	table "$2: true in a kept sandbox" "$rounds" "cleat||$(true_in microvm)" "namespaces||$(true_in namespaces)"
	close_kept microvm namespaces
	table "$2: a sandbox for true" $(((rounds + 9) / 10)) "cleat||$(sandbox_on "$1") --rootfs root -- true" \
		"qemu||./bare" "host-usr||$(sandbox_on "$1") -- true"
	grep -q 'Power down' bare.log || { cat bare.log && exit 1; }
}

section_microvm() {
	echo
	qemu-system-x86_64 --version | sed -n 1p
	if $(sandbox_on microvm) --keep microvm --rootfs root; then
		race_qemu microvm "microvm, with KVM"
	else
		$(sandbox_on microvm-emulated) --keep microvm --rootfs root
		race_qemu microvm-emulated "microvm, under emulation"
	fi
}
