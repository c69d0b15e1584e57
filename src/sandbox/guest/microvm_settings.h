/* What the keeper's side of the microVM and cleat-guest agree on. */
#pragma once

#include "sandbox/guest/spec.h"

/* Paths in the container. */
#define MICROVM_KERNEL GUEST_TOOLS "/kernel"
#define MICROVM_INITRAMFS GUEST_TOOLS "/initramfs"
#define MICROVM_QEMU "/usr/bin/qemu-system-x86_64"
#define MICROVM_KVM "/dev/kvm"

/* The one in Rust, which is a package of its own, and the one in C, which came with QEMU before version 8. */
#define MICROVM_VIRTIOFSD "/usr/libexec/virtiofsd"
#define MICROVM_OLD_VIRTIOFSD "/usr/lib/qemu/virtiofsd"

/* Folders of the initramfs. Each holds kernel modules named 0, 1 and so on, in the order of loading. */
#define MICROVM_BASE_MODULES "base"
#define MICROVM_NETWORK_MODULES "network"

/* Keys of the spec's settings. */
#define MICROVM_KEY_VIRTIOFSD "virtiofsd" /* its path */
#define MICROVM_KEY_RAM "ram"             /* in MiB */
#define MICROVM_KEY_KVM "kvm"             /* is there unless the processor is emulated */
#define MICROVM_KEY_FILES "files"         /* how many virtiofsd can have open */
#define MICROVM_KEY_GROUPS "groups"       /* is there if the caller has supplementary groups */

/* A key that starts with a slash is a mount of the view, and has one of these values. They are in order. */
#define MICROVM_WRITABLE "rw"
#define MICROVM_READ_ONLY "ro"

static inline bool microvm_is_mount(const struct oci_pair *setting)
{
	return *setting->key == '/';
}
