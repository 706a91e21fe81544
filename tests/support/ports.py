"""Ports for servers that cannot choose their own."""

import socket


def reserved_port():
    """A loopback port that the system gives to no other test for a minute.

    A connection that the server closes first leaves it in TIME_WAIT. Only a server that names
    the port and sets SO_REUSEADDR, as all do, can have it then.
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        with socket.create_connection(address):
            server.accept()[0].close()
    return address[1]
