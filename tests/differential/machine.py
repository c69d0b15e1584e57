"""
A small machine for one trial, made of tmpfs mounts in namespaces of its own. A runtime may do to it what a config
asks, such as binding all of / into a privileged container, and the real machine stays as it was.

case["host"] may hold:
  private   true if / is private, and not shared as systemd makes it
  bundle    "own" if the bundle is on a mount of its own, not on /
  rootfs    "own" if the container's root is a mount, as an engine's is
  pod       the namespaces that a waiting process has made, for configs to join at /run/pod/NAME
"""

import os
import shutil
import signal
import stat
from dataclasses import dataclass
from pathlib import Path

import kernel
from case import HOOK_LOG, SUBORDINATE, USER, WITNESS, Json

BUNDLE = "/var/lib/bundle"
ROOTFS = f"{BUNDLE}/rootfs"
STATE = "/run/user/state"

# The flags and the propagation of volumes that are mounts of their own.
OWN_VOLUMES = {
    "/mnt/shared": (0, kernel.MS_SHARED),
    "/mnt/private": (0, kernel.MS_PRIVATE),
    "/mnt/strict": (kernel.MS_NOSUID | kernel.MS_NODEV | kernel.MS_NOEXEC | kernel.MS_NOATIME, kernel.MS_SHARED),
    "/mnt/readonly": (kernel.MS_RDONLY, kernel.MS_SHARED),
}
VOLUMES = ["/srv/flat", "/srv/nested", f"{BUNDLE}/volume", "/mnt/slave", *OWN_VOLUMES]
WITH_SUBMOUNT = ["/srv/nested", "/mnt/shared", "/mnt/private"]

DEVICES = {
    "null": (1, 3),
    "zero": (1, 5),
    "full": (1, 7),
    "random": (1, 8),
    "urandom": (1, 9),
    "tty": (5, 0),
    "ptmx": (5, 2),
    "fuse": (10, 229),
    "net/tun": (10, 200),
    "accel0": (60, 0),
    "accel1": (60, 1),
}

# Nodes in the image's /nodes, on which the witness tries the device rules.
RULE_NODES = [("c", 1, 3), ("c", 1, 11), ("c", 5, 1), ("c", 10, 200), ("c", 10, 229), ("c", 60, 0), ("c", 60, 1)]
RULE_NODES += [("c", 136, 9), ("b", 60, 0), ("b", 61, 1)]

IMAGE_LINKS = {"/var/run": "/run", "/var/data": "../data"}

ENGINE_FILES = ["hosts", "hostname", "resolv.conf", ".containerenv", "termination-log"]


@dataclass(frozen=True)
class Programs:
    cleat: str
    peer: str
    witness: str
    second_peer: str | None = None  # asked whether it starts what cleat and the peer both refuse


def _folders(*paths: str) -> None:
    for path in paths:
        os.makedirs(path, exist_ok=True)


def _tmpfs(name: str, point: str) -> None:
    _folders(point)
    kernel.mount(name, point, "tmpfs", 0, "mode=755,size=64m")


def _node(path: str, kind: str, major: int, minor: int) -> None:
    os.mknod(path, (stat.S_IFCHR if kind == "c" else stat.S_IFBLK), os.makedev(major, minor))
    os.chmod(path, 0o666)


def _share(top: str, path: str) -> None:
    _folders(top + path)
    kernel.mount(path, top + path, flags=kernel.MS_BIND)
    kernel.mount("", top + path, flags=kernel.MS_BIND | kernel.MS_REMOUNT | kernel.MS_RDONLY)


def _make_system(top: str, programs: Programs) -> None:
    _tmpfs("root", top)
    _share(top, "/usr")
    for name in ("bin", "sbin", "lib", "lib64"):
        os.symlink(f"usr/{name}", f"{top}/{name}")
    # A peer's libraries lie beside the folder of its program.
    peers = [Path(peer).parent.parent for peer in (programs.peer, programs.second_peer) if peer]
    for folder in (Path(programs.cleat).parent, *peers):
        if not folder.is_relative_to("/usr"):
            _share(top, str(folder))
    _folders(f"{top}/proc", f"{top}/sys", f"{top}/etc", f"{top}/tmp", f"{top}/opt")
    kernel.mount("proc", f"{top}/proc", "proc", kernel.MS_NOSUID | kernel.MS_NODEV | kernel.MS_NOEXEC)
    kernel.mount("/sys", f"{top}/sys", flags=kernel.MS_BIND | kernel.MS_REC)
    shutil.copy(programs.witness, f"{top}/opt/witness")
    kernel.pivot_root(top)

    _tmpfs("run", "/run")
    _tmpfs("dev", "/dev")
    _tmpfs("shm", "/dev/shm")
    _folders("/dev/pts", "/dev/net", "/dev/mqueue", "/run/user", os.path.dirname(HOOK_LOG))
    kernel.mount("devpts", "/dev/pts", "devpts", 0, "newinstance,gid=5,mode=620,ptmxmode=000")
    for name, number in DEVICES.items():
        _node(f"/dev/{name}", "c", *number)
    _node("/dev/console", "c", 5, 1)
    Path("/etc/passwd").write_text(f"root:x:0:0::/root:/bin/sh\nuser:x:{USER}:{USER}::/run/user:/bin/sh\n")
    for name in ("subuid", "subgid"):
        Path(f"/etc/{name}").write_text(f"user:{SUBORDINATE}:65536\n")
    Path(HOOK_LOG).touch()
    os.chmod(HOOK_LOG, 0o666)
    os.chmod("/tmp", 0o1777)
    os.chown("/run/user", USER, USER)


def _fill_volume(path: str, owner: int) -> None:
    """Later, the host mounts on "down" and the container on "up"."""
    for folder in ("", "/dir", "/sub", "/up", "/down"):
        _folders(path + folder)
        os.chown(path + folder, owner, owner)
    Path(f"{path}/file").write_text(f"{path}\n")


def _make_volumes(owner: int) -> None:
    for path in [*OWN_VOLUMES, "/mnt/master"]:
        _tmpfs(os.path.basename(path), path)
    for path in [*VOLUMES, "/mnt/master"]:
        _fill_volume(path, owner)
    for path in WITH_SUBMOUNT:
        _tmpfs("sub", f"{path}/sub")
        _fill_volume(f"{path}/sub", owner)
    for path, (flags, _) in OWN_VOLUMES.items():
        kernel.mount("", path, flags=kernel.MS_BIND | kernel.MS_REMOUNT | flags)
    os.symlink("/srv/flat", "/srv/link")
    _tmpfs("podshm", "/var/lib/engine/shm")
    _folders("/srv/layers/upper", "/srv/layers/work")
    for name in ENGINE_FILES:
        Path(f"/var/lib/engine/{name}").write_text(f"{name}\n")


def _set_propagation(private: bool) -> None:
    if not private:
        kernel.mount("", "/", flags=kernel.MS_SHARED | kernel.MS_REC)
    for path, (_, propagation) in OWN_VOLUMES.items():
        kernel.mount("", path, flags=propagation | kernel.MS_REC)
    kernel.mount("", "/mnt/master", flags=kernel.MS_SHARED)
    kernel.mount("/mnt/master", "/mnt/slave", flags=kernel.MS_BIND)
    kernel.mount("", "/mnt/slave", flags=kernel.MS_SLAVE)


def _make_image(owner: int) -> None:
    _fill_volume(ROOTFS, owner)
    for name in ("bin", "dev", "etc", "proc", "sys", "tmp", "run", "var", "nodes", "data", "home/app", "image"):
        _folders(f"{ROOTFS}/{name}")
    os.chmod(f"{ROOTFS}/tmp", 0o1777)
    os.chmod(f"{ROOTFS}/data", 0o750)
    shutil.copy("/opt/witness", ROOTFS + WITNESS)
    Path(f"{ROOTFS}/data/old").write_text("from the image\n")
    Path(f"{ROOTFS}/etc/passwd").write_text("root:x:0:0::/root:/bin/sh\napp:x:1000:1000::/home/app:/bin/sh\n")
    Path(f"{ROOTFS}/etc/group").write_text("root:x:0:\napp:x:1000:\nstaff:x:50:app\n")
    for link, target in IMAGE_LINKS.items():
        os.symlink(target, ROOTFS + link)
    for kind, major, minor in RULE_NODES:
        _node(f"{ROOTFS}/nodes/{kind}{major}:{minor}", kind, major, minor)
    for folder, _, files in os.walk(BUNDLE):
        for path in [folder, *(f"{folder}/{name}" for name in files)]:
            os.lchown(path, owner, owner)


def _map_ids(pid: int, ranges: str) -> None:
    for name in ("uid_map", "gid_map"):
        Path(f"/proc/{pid}/{name}").write_text(ranges)


def _start_pod(kinds: list[str]) -> None:
    read_end, write_end = os.pipe()
    pid = os.fork()
    if pid == 0:
        kernel.unshare(*kinds)
        # A pid namespace can be joined only once it has a first process.
        if child := os.fork():
            os.write(write_end, str(child).encode())
        while True:
            signal.pause()
    os.close(write_end)
    holder = int(os.read(read_end, 16))
    os.close(read_end)
    if "user" in kinds:
        _map_ids(holder, f"0 {SUBORDINATE} 65536")
    os.symlink(f"/proc/{holder}/ns", "/run/user/pod")


def _become_podman() -> None:
    """Rootless Podman calls its runtime as root of a user namespace, with a mount namespace of its own."""
    read_end, write_end = os.pipe()
    if (mapper := os.fork()) == 0:
        os.read(read_end, 1)
        _map_ids(1, f"0 {USER} 1\n1 {SUBORDINATE} 65536")
        os._exit(0)
    kernel.unshare("user", "mnt")
    os.write(write_end, b"!")
    os.waitpid(mapper, 0)
    kernel.become(0)


def _image_owner(case: Json) -> int:
    if case.get("caller"):
        return USER
    if "user" in case.get("host", {}).get("pod", []):
        return SUBORDINATE
    mappings = case["config"].get("linux", {}).get("uidMappings", [])
    return next((int(row.get("hostID", 0)) for row in mappings if not row.get("containerID")), 0)


def build(case: Json, programs: Programs, top: str) -> None:
    """Turns the calling process, the first of a new pid namespace, into the machine's init."""
    host = case.get("host", {})
    owner = _image_owner(case)
    os.umask(0o022)
    kernel.unshare("mnt", "uts", "ipc")
    _make_system(top, programs)
    if host.get("bundle") == "own":
        _tmpfs("bundle", BUNDLE)
    if host.get("rootfs") == "own":
        _tmpfs("image", ROOTFS)
    _make_volumes(owner)
    _make_image(owner)
    _set_propagation(host.get("private", False))
    os.symlink("user/pod", "/run/pod")
    if case.get("caller") == "podman":
        _become_podman()
    if host.get("pod"):
        _start_pod(host["pod"])
    os.chdir(BUNDLE)
