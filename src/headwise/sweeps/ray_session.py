"""A connection to Ray: the caller's own, a cluster's, or a local instance that stays on this machine."""

import logging
import os
import socket
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from unittest.mock import patch
from urllib.parse import urlsplit

import ray

from headwise.errors import HeadwiseError

_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextmanager
def connected(address: str | None) -> Iterator[bool]:
    """Gives whether the workers are sure to see this machine's files."""
    if ray.is_initialized():
        if address:
            raise HeadwiseError("This process is connected to Ray already. Leave out the address to use that cluster.")
        yield False
        return
    try:
        with warnings.catch_warnings(), _without_uploading():
            warnings.simplefilter("ignore", FutureWarning)
            if address:
                _connect(address)
            else:
                with on_loopback():
                    ray.init("local", include_dashboard=False, **_QUIET)
        yield not address
    finally:
        ray.shutdown()


@contextmanager
def on_loopback() -> Iterator[None]:
    """Ray that starts in this block listens on loopback alone, and reports nothing.

    Ray has no public switch for either half. It swaps 127.0.0.1 for the machine's outward address unless its clusters
    are off. And without a dashboard it still starts the dashboard's process, whose one task is usage statistics: that
    asks the cloud providers' metadata services where it runs, even when the statistics are disabled.
    """
    variables = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with patch.dict(os.environ, variables), ExitStack() as patches:
        try:
            patches.enter_context(_private("ray_constants.ENABLE_RAY_CLUSTER", False))
            patches.enter_context(_private("node.Node.start_api_server", lambda *_, **__: None))
        except (ImportError, AttributeError) as error:
            raise HeadwiseError(
                f"headwise cannot keep Ray {ray.__version__} off the network, so it does not start it. "
                "Install an earlier Ray, or start one yourself with `ray start --head` and give its --address."
            ) from error
        yield


@contextmanager
def _without_uploading() -> Iterator[None]:
    """Under `uv run`, Ray would send the working folder, with any corpora and models in it, to every worker.

    Its switch is a variable, of which it keeps a copy from the time of its import.
    """
    switch = "RAY_ENABLE_UV_RUN_RUNTIME_ENV"
    with patch.dict(os.environ, {switch: "0"}), ExitStack() as patches:
        with suppress(ImportError, AttributeError):
            patches.enter_context(_private(f"ray_constants.{switch}", False))
        yield


def _private(name: str, value: object) -> AbstractContextManager:
    """The only way into Ray's private names. Entering it fails if this Ray lacks the name."""
    return patch(f"ray._private.{name}", value)


def _connect(address: str) -> None:
    try:
        if address != "auto":
            # Ray itself would retry for minutes.
            place = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((place.hostname, place.port or 0), timeout=10).close()
        ray.init(address, **_QUIET)
    except (OSError, ValueError, RuntimeError) as error:
        raise HeadwiseError(
            f"No Ray cluster can be used at {address} ({error}). Give the HOST:PORT that `ray start --head` printed."
        ) from error
