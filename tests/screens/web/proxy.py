"""A reverse proxy on loopback, whose connections can be cut."""

import re
import socket
import socketserver
import threading
from contextlib import suppress


class Proxy(socketserver.ThreadingTCPServer):
    """Passes /view/ on to a port of this machine without the prefix, and rewrites Host."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://localhost:{self.server_address[1]}/view/"
        self.upstream, self.connections = None, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, client, _):
        def pump(source, sink):
            with suppress(OSError):
                while data := source.recv(1 << 16):
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_WR)

        head = client.recv(1 << 16)
        if not (self.upstream and head.startswith(b"GET /view/")):
            return
        head = re.sub(rb"Host: .*\r", b"Host: 127.0.0.1:%d\r" % self.upstream, head)
        with socket.create_connection(("127.0.0.1", self.upstream)) as server:
            self.connections += client, server
            server.sendall(head.replace(b"/view/", b"/", 1))
            threading.Thread(target=pump, args=(server, client), daemon=True).start()
            pump(client, server)

    def cut(self):
        self.upstream = None
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
