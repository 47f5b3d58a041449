"""A connection to Ray: the caller's own, a cluster's, or a local instance that stays on this machine."""

import logging
import os
import socket
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

import ray
from ray._private import node, ray_constants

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
        with warnings.catch_warnings():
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
    variables = {"RAY_USAGE_STATS_ENABLED": "0", ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}
    with (
        patch.dict(os.environ, variables),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(node.Node, "start_api_server", lambda *_, **__: None),
    ):
        yield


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
