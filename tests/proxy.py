"""A TCP proxy in front of the tests' Neo4j."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def proxy(address, idle=None, rewrite=bytes):
    """Yields its port. It closes connections that are silent for `idle` seconds, and can rewrite what clients send."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            with suppress(OSError), socket.create_connection(("127.0.0.1", urlsplit(address).port)) as server:
                while ready := select.select([client, server], [], [], idle)[0]:
                    if not (data := ready[0].recv(1 << 16)):
                        return
                    server.sendall(rewrite(data)) if ready[0] is client else client.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()
