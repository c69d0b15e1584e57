#include "guest/microvm/machine.h"

#include <inttypes.h>
#include <time.h>

#include "sandbox/guest/microvm_settings.h"
#include "sys/clock.h"
#include "sys/text/names.h"
#include "sys/text/strings.h"

bool machine_has_kvm(const struct guest_spec *spec)
{
	return oci_map_get(&spec->settings, MICROVM_KEY_KVM) != NULL;
}

static uint64_t read_ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

struct moment {
	uint64_t ns, ticks;
};

/* A reading between whose parts the process has lost the processor is taken again. */
static struct moment read_moment(void)
{
	enum { TRIES = 16 };
	struct moment best = { 0 };
	uint64_t shortest = UINT64_MAX;
	for (int i = 0; i < TRIES; i++) {
		uint64_t before = clock_now_ns();
		uint64_t ticks = read_ticks();
		uint64_t span = clock_now_ns() - before;
		if (span < shortest) {
			shortest = span;
			best = (struct moment){ before + span / 2, ticks };
		}
	}
	return best;
}

/*
 * An emulated processor counts the host's ticks. The guest's kernel would measure their rate itself, but on a
 * busy host that fails, and its clock is then wrong or it hangs.
 */
static uint64_t measure_khz(void)
{
	struct moment first = read_moment();
	nanosleep(&(struct timespec){ .tv_nsec = 2000000 }, NULL);
	struct moment last = read_moment();
	return (last.ticks - first.ticks) * 1000000 / (last.ns - first.ns);
}

static const char *write_command_line(struct oci_arena *arena, const struct guest_spec *spec)
{
	/* In this order the kernel prints its first few lines at once, and after those only the gravest. */
	const char *console = "earlyprintk=ttyS0 loglevel=3 console=ttyS0 panic=-1 reboot=t";
	/* Without the first, each command would wait some milliseconds to enter its cgroup. */
	const char *quick = "rcupdate.rcu_expedited=1 cryptomgr.notests no_timer_check tsc=reliable "
			    "8250.nr_uarts=1 swiotlb=noforce audit=0 lsm=landlock,yama";
	/*
	 * Emulation is no wall, so it goes without the protections that are slow to emulate. QEMU does not
	 * see virtiofsd fill a page, and unless the guest has cleared that, would run the code that it once
	 * held.
	 */
	const char *emulated =
		machine_has_kvm(spec)
			? ""
			: oci_format(arena, "mitigations=off init_on_alloc=1 tsc_early_khz=%" PRIu64,
				     measure_khz());
	return oci_format(arena, "%s %s %s -- agent microvm", console, quick, emulated);
}

/*
 * The guest may not run machines of its own, which would expose much more of the host's KVM. QEMU emulates
 * memory barriers only if there could be a second processor, and without those virtiofsd could miss requests.
 * Without arat, the guest's timer would tick even while it is idle.
 */
static const char *describe_processors(struct oci_arena *arena, const struct guest_spec *spec)
{
	if (machine_has_kvm(spec))
		return oci_format(arena, "-accel kvm -cpu host,vmx=off,svm=off -smp %" PRIu32, spec->cpus);
	return "-accel tcg,thread=multi,tb-size=128 -cpu Nehalem-v1,rdrand=on,arat=on -smp 1,maxcpus=2";
}

static const char *describe_network(struct oci_arena *arena)
{
	return oci_format(
		arena,
		"-netdev user,id=net,net=" MACHINE_NET_V4 "0/%d,host=" MACHINE_NET_V4 "%d,"
		"dhcpstart=" MACHINE_NET_V4 "%d,ipv6-net=" MACHINE_NET_V6 "/%d,ipv6-host=" MACHINE_NET_V6
		"%d -device virtio-net-device,netdev=net,status=off",
		MACHINE_PREFIX_V4, MACHINE_GATEWAY, MACHINE_GUEST, MACHINE_PREFIX_V6, MACHINE_GATEWAY);
}

struct oci_strings machine_arguments(struct oci_arena *arena, const struct guest_spec *spec,
				     const int sockets[static MACHINE_SOCKETS])
{
	const char *ram = oci_map_get(&spec->settings, MICROVM_KEY_RAM);
	const char *const parts[] = {
		MICROVM_QEMU " -nodefaults -no-user-config -display none -no-reboot",
		"-sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		"-M microvm,memory-backend=ram,rtc=on,pic=off,pit=off,pcie=off,usb=off -global virtio-mmio.force-legacy=false",
		describe_processors(arena, spec),
		oci_format(arena, "-m %sM -object memory-backend-memfd,id=ram,share=on,size=%sM", ram, ram),
		"-chardev stdio,id=console,signal=off -serial chardev:console",
		oci_format(arena, "-chardev socket,id=files,fd=%d", sockets[MACHINE_FILES]),
		"-device vhost-user-fs-device,chardev=files,tag=" MACHINE_VIEW_TAG,
		oci_format(arena, "-chardev socket,id=stream,fd=%d", sockets[MACHINE_STREAM]),
		"-device virtio-serial-device,max_ports=2 -device virtserialport,chardev=stream",
		sockets[MACHINE_CONTROL] < 0
			? ""
			: oci_format(arena, "-chardev socket,id=control,fd=%d -mon control,mode=control",
				     sockets[MACHINE_CONTROL]),
		spec->has_relay ? describe_network(arena) : "",
		"-kernel " MICROVM_KERNEL " -initrd " MICROVM_INITRAMFS " -append",
	};
	struct oci_strings arguments = { 0 };
	for (size_t i = 0; i < COUNT(parts); i++)
		arguments = strings_join(arena, arguments, strings_split(arena, parts[i], " "));
	list_add(arena, &arguments, write_command_line(arena, spec));
	return arguments;
}
