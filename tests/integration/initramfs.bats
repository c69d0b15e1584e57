#!/usr/bin/env bats
# A host that runs from its initramfs, which is what --no-pivot is for. Linux 6.1 is stricter there than 6.12.

load helpers

@test "--no-pivot starts a container from a root on the initramfs itself, and pivot_root says to use it" {
	require guest
	set_command cat /marker
	echo inside >"$ROOTFS/marker"
	config '.root.path = "/unpacked"'
	config_apply
	on_initramfs=("$HELPERS/on-initramfs" /bin /dev /etc /lib* /proc /run /sys /usr /var --)
	"${on_initramfs[@]}" cp -a "$ROOTFS" /unpacked
	defer "${on_initramfs[@]}" rm -r /unpacked
	capture "${on_initramfs[@]}" stat -f -c %T /
	assert_match "$output" '^(ramfs|tmpfs)$'

	for kind in '' rshared; do
		config --arg kind "$kind" '.linux.rootfsPropagation = $kind'
		config_apply
		capture "${on_initramfs[@]}" "$CLEAT" --root "$STATE" run --bundle "$BUNDLE" --no-pivot "$ID"
		assert_success
		assert_output inside
	done
	capture "${on_initramfs[@]}" "$CLEAT" --root "$STATE" run --bundle "$BUNDLE" "$ID"
	assert_error "use --no-pivot"
}
