"""Opens clusters on demand, and leaves nothing of their credentials behind."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, partial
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
    from prunelint.cluster import kubeconfig, login
    from prunelint.cluster.client import Client
    from prunelint.cluster.transport import Transport

    with ExitStack() as stack:
        # The client writes inline keys to files, and leaves it to `atexit` to remove them.
        scratch = stack.enter_context(TemporaryDirectory(prefix="prunelint-"))
        stack.callback(login.forget_files)

        @cache
        def connect(context: str | None) -> Reader:
            if found := kubeconfig.load(context, environment):
                label = f"context {found.name}"
                log_in = partial(login.of_context, found, environment, scratch)
            else:
                label, log_in = "this pod's service account", partial(login.of_pod, environment)
            transport = Transport(label, log_in)
            stack.callback(transport.close)
            return Client(label, transport)

        yield connect
