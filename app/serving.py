"""Running the API, with or without workers beside it."""

import ipaddress
import logging
import os
import signal
import socket
import sys
import threading
from types import FrameType

import uvicorn
from sqlalchemy import Engine

from shapegram.app.application import create_app
from shapegram.app.backend import Backend
from shapegram.app.http.service import Service
from shapegram.app.refusals import SetupError
from shapegram.app.store import keys
from shapegram.app.supervisor import Supervisor
from shapegram.app.warming import warm

DRAIN_SECONDS = 10

log = logging.getLogger(__name__)


def serve(backend: Backend, host: str, port: int, workers: Supervisor | None = None) -> None:
    listener = _listen(backend.engine, host, port)
    service = Service(backend)
    # A thread that wants the GIL back waits this long for it, and the event loop wants it often.
    sys.setswitchinterval(0.001)

    def get_ready() -> None:
        try:
            warm()
        except Exception:
            log.exception("the kernels could not be compiled")
            os._exit(1)
        if workers:  # Only now, so that they find the kernels compiled.
            workers.start()
        service.warm = True
        log.info("ready at http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])

    config = uvicorn.Config(
        create_app(service), log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=DRAIN_SECONDS
    )
    threading.Thread(target=get_ready, daemon=True).start()
    # uvicorn raises the signal again once it has stopped, which by default would end the process before its workers.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        _Server(config, service).run([listener])
    finally:
        if workers:
            workers.stop()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._service.stopping = True  # Event streams and held answers then end, and delay nothing.
        super().handle_exit(sig, frame)


def _listen(engine: Engine, host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        with engine.connect() as db:
            if not (ipaddress.ip_address(address[0]).is_loopback or keys.any_exist(db)):
                raise SetupError(
                    f"with no API key, Shapegram listens on loopback only, not on {host}; "
                    "run `shapegram keys create NAME`, or set SHAPEGRAM_BOOTSTRAP_KEY"
                )
        return socket.create_server(address, family=family)
    except OSError as error:
        raise SetupError(f"cannot listen on {host}:{port}: {error.strerror}; choose another --host or --port") from None
