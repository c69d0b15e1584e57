"""Usage: servers.py FOLDER

Every server that the tests connect to, on all addresses of this network namespace. FOLDER has the certificate, the
files to serve in www/, and the log, which gets a line for each thing that arrives. The line "ready" comes first.
"""

import base64
import contextlib
import http.server
import ipaddress
import os
import resource
import socket
import ssl
import struct
import sys
import threading

FOLDER = sys.argv[1]
LOG = os.open(f"{FOLDER}/log", os.O_WRONLY | os.O_APPEND)
FAR = "203.0.113.2"
A, AAAA = 1, 28
answered = set()
stalled = []


def log(*words):
    os.write(LOG, " ".join(map(str, words)).encode() + b"\n")


def show(address):
    host = address[0].removeprefix("::ffff:")
    return f"[{host}]" if ":" in host else host


def local_end(client):
    return f"{show(client.getsockname())}:{client.getsockname()[1]}"


def addresses_of(name):
    """Below at.test, each label spells an address with hyphens. Nearly every other name leads to FAR."""
    if name.endswith(".at.test"):
        labels = name.removesuffix(".at.test").split(".")
        return [label.replace("-", ":" if "--" in label else ".") for label in labels]
    if name.endswith(".rebind.test") and name in answered:
        return ["127.0.0.1"]
    return [FAR]


def serve_dns(server):
    while True:
        query, sender = server.recvfrom(512)
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode("latin-1").lower())
            at += 1 + query[at]
        name, kind = ".".join(labels), int.from_bytes(query[at + 1 : at + 3])
        log("dns", name, {A: "A", AAAA: "AAAA"}.get(kind, kind))
        if name.endswith(".stall.test"):
            continue
        exists = not name.endswith(".missing.test")
        found = [ipaddress.ip_address(text).packed for text in addresses_of(name) if exists]
        found = [address for address in found if len(address) == {A: 4, AAAA: 16}.get(kind)]
        if kind == A:
            answered.add(name)
        head = query[:2] + struct.pack("!5H", 0x8180 if exists else 0x8183, 1, len(found), 0, 0)
        records = [struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(address)) + address for address in found]
        server.sendto(head + query[12 : at + 5] + b"".join(records), sender)


def serve_datagrams(server):
    while True:
        data, sender = server.recvfrom(512)
        log("udp")
        server.sendto(data, sender)


class Pages(http.server.SimpleHTTPRequestHandler):
    """The page / says which address and port have been reached."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        log("http", self.headers["Host"], self.path)
        if self.path != "/":
            return super().do_GET()
        body = local_end(self.connection).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    def log_message(self, *_):
        pass


def web(client):
    Pages(client, ("", 0), None, directory=f"{FOLDER}/www")


def secure_web(client):
    with tls.wrap_socket(client, server_side=True) as secured:
        web(secured)


def echo(client):
    """It has the last word, which only a client that has closed half of the connection can hear."""
    while data := client.recv(1 << 16):
        client.sendall(data)
    client.sendall(b"bye")


def greet(client):
    client.sendall(b"220 ready\r\n")
    echo(client)


def count(client):
    """It says how much has come, and how that ended."""
    total, ending = 0, "end"
    try:
        while data := client.recv(1 << 16):
            total += len(data)
    except ConnectionResetError:
        ending = "reset"
    log("counted", total, ending)


def close_and_count(client):
    client.shutdown(socket.SHUT_WR)
    count(client)


def count_later(client):
    """It reads nothing until the test opens the FIFO `go`."""
    with open(f"{FOLDER}/go"):
        count(client)


def flood(client):
    while True:
        client.sendall(bytes(range(256)) * 256)


def break_off(client):
    client.recv(1)
    client.sendall(b"partial")
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def stall(client):
    stalled.append(client.dup())


def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def proxy(client):
    """It refuses the password "wrong", and then repeats the request, as a careless proxy might."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += client.recv(1) or b"\r\n\r\n"
    target = head.split()[1].decode()
    credentials = base64.b64decode(head.partition(b"Proxy-Authorization: Basic ")[2].partition(b"\r")[0])
    log("proxy", target, credentials.decode() or "-")
    if b":wrong" in credentials:
        return client.sendall(b"HTTP/1.1 407 %s\r\n\r\n%s" % (credentials, head))
    host, _, port = target.rpartition(":")
    with socket.create_connection((FAR if host.endswith(".test") else host.strip("[]"), port)) as server:
        # A greeting goes in one packet with the answer, where it is most easily lost.
        client.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + (server.recv(64) if port == "25" else b""))
        start(copy, client, server)
        copy(server, client)


def start(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def serve_client(client, peer, handler):
    with client, contextlib.suppress(OSError):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        log("connect", local_end(client), "from", show(peer))
        handler(client)


def serve_port(listener, handler):
    while True:
        start(serve_client, *listener.accept(), handler)


def datagram_socket(port):
    server = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
    server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
    server.bind(("::", port))
    return server


PORTS = {7: echo, 9: close_and_count, 10: count_later, 11: stall, 13: break_off, 19: flood, 25: greet}
PORTS |= {80: web, 443: secure_web, 3128: proxy, 5432: web, 8000: web, 8443: secure_web}

resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
threading.stack_size(1 << 18)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(f"{FOLDER}/server.pem", f"{FOLDER}/server.key")
tls.sni_callback = lambda _client, name, _context: log("sni", name or "-")
for port, handler in PORTS.items():
    listener = socket.create_server(("::", port), family=socket.AF_INET6, backlog=4096, dualstack_ipv6=True)
    start(serve_port, listener, handler)
start(serve_dns, datagram_socket(53))
start(serve_datagrams, datagram_socket(443))
log("ready")
threading.Event().wait()
