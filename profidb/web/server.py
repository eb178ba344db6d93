"""Listening and serving."""

import socket

import uvicorn
from fastapi import FastAPI

SHUTDOWN_SECONDS = 3  # for requests under way


def listen(host: str, port: int) -> socket.socket:
    """Bind before serving, so that a taken port is a plain error and port 0 can be told to the user."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    # Accepted connections inherit it. Without it each answer's body waits 40 ms for the header's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    shown = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, f"[{host}]" if ":" in host else host)
    return f"http://{shown}:{port}/"


def server_for(app: FastAPI) -> uvicorn.Server:
    # No access log: a key or a filter in it could give away what is being searched for.
    config = uvicorn.Config(
        app,
        lifespan="on",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)
