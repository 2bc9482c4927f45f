"""Why a call to the coordinator failed, and what to do about it."""

import socket
import ssl

import httpx

from fedpm_shared.errors import InputError

_NOT_YET_VALID, _EXPIRED, _WRONG_NAME, _WRONG_IP = 9, 10, 62, 64


class LinkError(InputError):
    """The call may work when it is tried again."""


class CertificateError(LinkError):
    """What answers is not known to be the coordinator."""


class SignatureError(LinkError):
    """The coordinator has restarted, or its clock and ours differ."""


class ShutOutError(InputError):
    """The coordinator refuses this key, invite or process, and will go on refusing it."""


def explain(error: httpx.HTTPError, address: str, proxy_advice: str) -> InputError:
    if isinstance(error, httpx.HTTPStatusError):
        return _refusal(error.response, address)
    cause: BaseException = error
    while (deeper := cause.__cause__ or cause.__context__) is not None:
        cause = deeper
    if isinstance(cause, ssl.SSLCertVerificationError):
        return CertificateError(
            f"The certificate at {address} was refused: {cause.verify_message.rstrip('.')}. "
            + _certificate_fix(cause.verify_code)
        )
    if isinstance(error, httpx.ProxyError):
        fix = proxy_advice
    elif isinstance(cause, socket.gaierror):
        fix = f"Check the host's name and this machine's DNS. {proxy_advice}"
    else:
        fix = f"Check that it runs, and that no firewall blocks the port. {proxy_advice}"
    reason = str(error).rstrip(".") or type(error).__name__
    return LinkError(f"Cannot reach the coordinator at {address}: {reason}. {fix}")


def _refusal(response: httpx.Response, address: str) -> InputError:
    if response.status_code == httpx.codes.UNAUTHORIZED:
        return SignatureError("The coordinator has restarted, or refuses this site's signature.")
    try:
        detail = str(response.json()["detail"])[:300]
    except ValueError, KeyError, TypeError, RecursionError:
        return LinkError(f"{address} answered with status {response.status_code}. Is it fedpm?")
    if response.status_code == httpx.codes.FORBIDDEN:
        return ShutOutError(detail)
    return LinkError(f"The coordinator answered with status {response.status_code}: {detail}")


def _certificate_fix(code: int) -> str:
    if code in (_NOT_YET_VALID, _EXPIRED):
        return (
            "Check this machine's clock. If it is right, the operator must renew the certificate."
        )
    if code in (_WRONG_NAME, _WRONG_IP):
        return "Set `host` in site.toml to the coordinator's own --host."
    return (
        "It does not come from the CA that the invite pinned. If a proxy inspects TLS, exempt "
        "this host. If the coordinator was set up anew, ask for a new invite."
    )
