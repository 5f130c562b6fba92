"""Opens clusters on demand, and leaves nothing of their credentials behind."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec
from tempfile import TemporaryDirectory

from prunelint.cluster.reader import Connect, Reader
from prunelint.errors import InputError


@contextmanager
def connections(environment: Mapping[str, str]) -> Iterator[Connect]:
    """Yields a function that connects to a context. On exit it removes credential files."""
    if find_spec("kubernetes") is None:
        raise InputError(
            "--live needs the `kubernetes` package, which is not installed.",
            "Install prunelint with its extra: `pip install 'prunelint[live]'`. For the pre-commit "
            "hook, add `kubernetes` to `additional_dependencies`.",
        )
    from prunelint.cluster import kubeconfig
    from prunelint.cluster.client import Client
    from prunelint.cluster.transport import Transport

    with ExitStack() as stack:
        # The client writes inline keys to files, and leaves it to `atexit` to remove them.
        scratch = stack.enter_context(TemporaryDirectory(prefix="prunelint-"))
        stack.callback(kubeconfig.forget_files)

        @cache
        def connect(context: str | None) -> Reader:
            label, configuration = kubeconfig.load(context, environment, scratch)
            transport = Transport(label, configuration)
            stack.callback(transport.close)
            return Client(label, transport)

        yield connect
