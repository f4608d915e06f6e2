"""The listening sockets. On Linux each process has its own, and the system spreads connections."""

import socket
import sys

from kgmotif.errors import InputError

BACKLOG = 2048
# On one socket, a single worker can accept a client's whole pool of connections.
_SPREADS_CONNECTIONS = sys.platform == "linux"


def listen(address: str, port: int) -> socket.socket:
    """The first process's socket. Port 0 takes any free one."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise InputError(
            f"Cannot listen: {error.strerror}. Try another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if _SPREADS_CONNECTIONS:
        # Only after binding, so that a port which another server has is refused.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return listener


def worker_socket(listener: socket.socket) -> socket.socket:
    """The socket for another process, in place of its copy of `listener`. It has the same port."""
    if not _SPREADS_CONNECTIONS:
        return listener
    with listener:
        address = listener.getsockname()
        family = listener.family
    own = socket.create_server(address, family=family, backlog=BACKLOG, reuse_port=True)
    own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return own


def url_of(listener: socket.socket) -> str:
    """Where a browser finds the socket."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
