"""``--scheduler``."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gingham._cli.messages import note
from gingham._util.extras import require
from gingham._util.wording import counted

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10

scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, as in tcp://127.0.0.1:8786."
)


def connect(address: str | None) -> Client | None:
    """A client that closes with the command."""
    if address is None:
        return None
    distributed = require("distributed", "dask", "--scheduler")
    try:
        # A client that fails on its address would linger, and complain when it is collected.
        distributed.comm.get_address_host_port(address)
    except ValueError:
        raise ValueError(f"--scheduler must be like tcp://HOST:PORT, not {address!r}") from None
    try:
        client: Client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise ValueError(f"no Dask scheduler answers at {address!r}") from None
    click.get_current_context().with_resource(client)
    threads = client.nthreads()
    workers = counted(len(threads), "worker")
    note(f"Connected to {workers} with {counted(sum(threads.values()), 'thread')}")
    return client
