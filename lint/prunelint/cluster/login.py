"""Turns a kubeconfig's cluster and user, or a pod's service account, into a connection."""

from __future__ import annotations

import ssl
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import urllib3
from kubernetes.client import Configuration
from kubernetes.config import ConfigException, incluster_config, kube_config

from prunelint import network
from prunelint.cluster import plugin, proxies
from prunelint.cluster.kubeconfig import Context
from prunelint.errors import InputError
from prunelint.manifests.fields import mapping, text

_CONNECTIONS = 8
_PREFERRED_TO_A_PLUGIN = (
    *("token", "tokenFile", "username"),
    *("client-certificate", "client-certificate-data"),
)


class Session(NamedTuple):
    """An API server's address, with the connections and headers of one login."""

    server: str
    pool: urllib3.PoolManager
    headers: dict[str, str]
    how_to_renew: str = "Log in again or renew the token"


def of_context(context: Context, environment: Mapping[str, str], scratch: str) -> Session:
    """Logs in as the context's user. Inline certificates are written to `scratch`."""
    if not text(context.cluster, "server"):
        raise context.unusable("its cluster has no server")
    is_oidc = text(context.user, "auth-provider", "name") == "oidc"
    try:
        user = _with_id_token(context.user) if is_oidc else _after_plugin(context, environment)
        configuration = Configuration()
        alone = {
            "clusters": [{"name": "it", "cluster": context.cluster}],
            "users": [{"name": "it", "user": user}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        }
        kube_config.load_kube_config_from_dict(alone, "it", configuration, False, scratch)
        session = _session(configuration, context.cluster, environment)
    except InputError:
        raise
    except Exception as error:  # the client checks little, and its messages may quote a token
        is_a_path = isinstance(error, ConfigException) and str(error).startswith("File does not")
        problem = str(error) if is_a_path else "its cluster or its credentials do not load"
        raise context.unusable(problem) from None
    renew = f"Run `kubectl version --context {context.name}`, which renews an OIDC token"
    return session._replace(how_to_renew=renew) if is_oidc else session


def of_pod(environment: Mapping[str, str]) -> Session:
    """Logs in as the pod's service account."""
    configuration = Configuration()
    try:
        incluster_config.InClusterConfigLoader(
            incluster_config.SERVICE_TOKEN_FILENAME,
            incluster_config.SERVICE_CERT_FILENAME,
            environ=environment,
        ).load_and_set(configuration)
        return _session(configuration, {}, environment)
    except (ConfigException, OSError, ValueError) as error:
        raise InputError(
            f"There is no kubeconfig, and this pod's service account cannot be used: {error}",
            "Mount its token, or set KUBECONFIG.",
        ) from None


def forget_files() -> None:
    """Clears the client's cache of temporary files, which older clients reuse after deletion."""
    getattr(kube_config, "_temp_files", {}).clear()


def _with_id_token(user: dict[str, Any]) -> dict[str, Any]:
    """The user with its OIDC token as a plain one, so that the client cannot renew it.

    A refresh token may be good for one use only, and the kubeconfig is never written.
    """
    token = text(user, "auth-provider", "config", "id-token")
    return {**{key: user[key] for key in user if key != "auth-provider"}, "token": token}


def _after_plugin(context: Context, environment: Mapping[str, str]) -> dict[str, Any]:
    """The user, with what its credential plugin gives in place of `exec`."""
    user = {key: value for key, value in context.user.items() if key != "exec"}
    settings = mapping(context.user, "exec")
    if not settings or any(map(user.get, _PREFERRED_TO_A_PLUGIN)):
        return user
    cluster = dict(context.cluster)
    if path := cluster.pop("certificate-authority", None):
        cluster["certificate-authority-data"] = b64encode(Path(path).read_bytes()).decode()
    status = plugin.run(settings, cluster, f"context {context.name}", environment)
    return {
        "token": text(status, "token"),
        "client-certificate-data": b64encode(text(status, "clientCertificateData").encode()),
        "client-key-data": b64encode(text(status, "clientKeyData").encode()),
    }


def _session(
    configuration: Any, cluster: dict[str, Any], environment: Mapping[str, str]
) -> Session:
    tls = network.trusting(configuration.ssl_ca_cert)
    if configuration.cert_file:
        tls.load_cert_chain(configuration.cert_file, configuration.key_file)
    if not configuration.verify_ssl:  # as the kubeconfig asks
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    options = {
        "ssl_context": tls,
        "cert_reqs": tls.verify_mode,
        "server_hostname": text(cluster, "tls-server-name") or None,
    }
    proxy = text(cluster, "proxy-url") or proxies.from_environment(configuration.host, environment)
    try:
        is_secure = configuration.host.startswith("https")
        pool = network.pool(proxy, maxsize=_CONNECTIONS, **options if is_secure else {})
    except ValueError:  # its message would quote the proxy's password
        raise InputError(
            "The address of the cluster's proxy is not valid.",
            "Give an http, https or socks5 URL in the kubeconfig's `proxy-url`, or in HTTPS_PROXY.",
        ) from None
    settings = configuration.auth_settings().values()
    headers = {each["key"]: (each["value"] or "").strip() for each in settings}
    return Session(configuration.host, pool, headers)
