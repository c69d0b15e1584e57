"""Usage: probe.py <TABLE

The tests' client. Each line of the table is `STEP [-4|-6|-proxy] ARGUMENT... => RESULT`, where STEP is a function
below. It takes the steps in order, and fails if one has another result, which it then prints. An error of the network
is a result too: see ERRORS. With -proxy, a step connects through the sandbox's CONNECT proxy.
"""

import contextlib
import errno
import os
import resource
import select
import socket
import struct
import sys
import threading

PATIENCE = 30
PROXY = "proxy.cleat.internal:3128"
ERRORS = {
    errno.ECONNREFUSED: "refused",
    errno.ECONNRESET: "reset",
    errno.EPIPE: "reset",
    errno.ENETUNREACH: "unreachable",
    socket.EAI_NONAME: "no-name",
}
STEPS = {}
held = []
option = None


class Refused(Exception):
    pass


def step(function):
    STEPS[function.__name__.replace("_", "-")] = function
    return function


def unescape(text):
    return text.encode().decode("unicode_escape").encode("latin-1")


def locate(target):
    """Only the first address is tried, so that a step is one attempt."""
    host, _, port = target.rpartition(":")
    family = {"-4": socket.AF_INET, "-6": socket.AF_INET6}.get(option, 0)
    found = socket.getaddrinfo(host.strip("[]").encode(), port, family, socket.SOCK_STREAM)[0]
    return found[0], found[4]


def connect(target, kind=socket.SOCK_STREAM):
    family, address = locate(target)
    client = socket.socket(family, kind)
    client.connect(address)
    return client


def read_head(client):
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        byte = client.recv(1)
        if not byte:
            raise Refused("closed")
        head += byte
    first, *fields = head.decode().splitlines()[:-1]
    return first.split()[1], dict(field.split(": ", 1) for field in fields)


def read_page(client):
    status, fields = read_head(client)
    if status != "200":
        raise Refused(f"{status} {fields.get('X-Cleat-Reason')}")
    return read(client, int(fields.get("Content-Length", 0))).decode()


def read(client, most=1 << 40):
    data = bytearray()
    while len(data) < most and (more := client.recv(min(most - len(data), 1 << 16))):
        data += more
    return bytes(data)


def dial(target):
    if option != "-proxy":
        return connect(target)
    client = connect(PROXY)
    client.sendall(b"CONNECT %s HTTP/1.1\r\n\r\n" % unescape(target))
    read_page(client)
    return client


def ask(client, host):
    client.sendall(b"GET / HTTP/1.1\r\nHost: %s\r\n\r\n" % unescape(host))
    return read_page(client)


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except Refused as refusal:
        return str(refusal)
    except OSError as error:
        return ERRORS.get(error.errno, repr(error))


@step
def get(target, *hosts):
    """One request for each Host, all on one connection."""
    with dial(target) as client:
        return " ".join(outcome(ask, client, host) for host in hosts or [target])


@step
def send(target, *pieces):
    """Sends each piece as a packet, with spaces for underscores, and closes its half if the last line is open."""
    with dial(target) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in pieces:
            client.sendall(unescape(piece.replace("_", " ")))
        if not pieces[-1].endswith("\\n"):
            client.shutdown(socket.SHUT_WR)
        return read_page(client)


@step
def tls(target, name=None, host=None):
    """name is the SNI, or - for none. The certificate must be from an authority that the system trusts."""
    import ssl

    context = ssl.create_default_context()
    context.check_hostname = False
    name = name or target.rpartition(":")[0]
    client = context.wrap_socket(dial(target), server_hostname=None if name == "-" else name)
    with client:
        return ask(client, host or target)


@step
def resolve(name):
    address = locate(f"{name}:0")[1][0]
    return "stand-in" if address.startswith(("198.19.", "2001:2::1:")) else address


@step
def query(kind, *labels):
    """Asks the sandbox's resolver, with labels that a C library would not send."""
    name = b"".join(bytes([len(label)]) + label for label in map(unescape, labels))
    with connect("198.18.0.1:53", socket.SOCK_DGRAM) as client:
        client.send(struct.pack("!6H", 1, 0x100, 1, 0, 0, 0) + name + struct.pack("!BHH", 0, int(kind), 1))
        _, flags, _, answers = struct.unpack("!4H", client.recv(512)[:8])
    return "no-name" if flags & 15 == 3 else f"{answers} records"


@step
def udp(target):
    with connect(target, socket.SOCK_DGRAM) as client:
        client.send(b"answered")
        return client.recv(64).decode()


@step
def greeting(target):
    with dial(target) as client:
        return read(client, len("220 ready\r\n")).decode().strip()


@step
def echo(target, size):
    """Sends random bytes, closes its half, and expects them back with the server's last word."""
    data = b"\0" + os.urandom(int(size))
    with dial(target) as client:

        def write():
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)

        threading.Thread(target=write).start()
        return "intact" if read(client) == data + b"bye" else "damaged"


@step
def upload(target, size, ending="end"):
    """It first waits for the server to close its half, unless it is to leave at once."""
    with dial(target) as client:
        if ending != "leave":
            read(client)
        client.sendall(bytes(int(size)))
        if ending == "reset":
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return "sent"


def fill(client):
    """Writes until the other side has taken nothing for a moment."""
    client.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while select.select([], [client], [], 0.1)[1]:
            client.send(bytes(1 << 16))


@step
def clog(target):
    held.append(dial(target))
    fill(held[-1])
    return "full"


@step
def broken(target, size):
    """Says what comes from a server that resets the connection, and how that ends. It only watches for the end."""
    with dial(target) as client:
        threading.Thread(target=outcome, args=(client.sendall, bytes(int(size)))).start()
        data = read(client, len("partial")).decode()
        watch = select.poll()
        watch.register(client, select.POLLRDHUP)
        return f"{data} {'reset' if watch.poll()[0][1] & (select.POLLHUP | select.POLLERR) else 'end'}"


@step
def abandon(target):
    """Closes its half of a connection, and resets that once a later connection has shown that the relay knows."""
    with dial(target) as client:
        client.shutdown(socket.SHUT_WR)
        get(target.rpartition(":")[0] + ":80")
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return "left"


@step
def reset_all():
    for client in held:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.close()
    return "done"


@step
def hold(target, text=""):
    """Leaves a connection open, and does not read from it."""
    held.append(dial(target))
    held[-1].sendall(text.encode())
    return "held"


@step
def attempt(target):
    """As hold, where the connection may be reset before or after the kernel has reported it as made."""
    outcome(hold, target)
    return "done"


@step
def still_open():
    """Counts the held connections on which nothing has happened."""
    return str(len(held) - len(select.select(held, [], [], 0)[0]))


@step
def drain(size):
    """Reads from the first connection that is held, whose server sends the 256 bytes over and over."""
    return "intact" if read(held[0], int(size)) == bytes(range(256)) * (int(size) // 256) else "damaged"


@step
def await_end():
    read(held[0])
    return "end"


@step
def crowd(target, number):
    """Opens all connections before it uses any, and counts those whose echo comes."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    clients = [dial(target) for _ in range(int(number))]
    for index, client in enumerate(clients):
        client.sendall(index.to_bytes(4))
    return str(sum(read(client, 4) == index.to_bytes(4) for index, client in enumerate(clients)))


@step
def repeat(times, name, *arguments):
    """Takes a step many times, with the round's number for each %, and gives the different results."""
    rounds = [[word.replace("%", str(index)) for word in arguments] for index in range(int(times))]
    return " ".join(sorted({outcome(STEPS[name], *words) for words in rounds}))


@step
def serve(target, kind="web"):
    """Starts a server, which gives the page "inside", or an echo with a last word."""
    family, address = locate(target)
    listener = socket.create_server(address, family=family, backlog=4096)
    listener.settimeout(None)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    def answer(client):
        with client:
            if kind == "web":
                read_head(client)
                return client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\ninside")
            while data := client.recv(1 << 16):
                client.sendall(data)
            client.sendall(b"bye")

    def accept():
        while True:
            threading.Thread(target=outcome, args=(answer, listener.accept()[0]), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return "serving"


@step
def bind_udp(target):
    family, address = locate(target)
    held.append(socket.socket(family, socket.SOCK_DGRAM))
    held[-1].bind(address)
    return "bound"


@step
def say(word):
    print(word, flush=True)
    return "said"


@step
def stay():
    threading.Event().wait()


socket.setdefaulttimeout(PATIENCE)
threading.stack_size(1 << 18)
table = [line.split("=>") for line in sys.stdin if line.strip()]
failed = not table
for action, expected in table:
    name, *arguments = action.split()
    option = arguments.pop(0) if arguments and arguments[0] in ("-4", "-6", "-proxy") else None
    result = outcome(STEPS[name], *arguments)
    if result != expected.strip():
        print(f"{action.strip()} => {result}, and not {expected.strip()}", flush=True)
        failed = True
os._exit(failed)
