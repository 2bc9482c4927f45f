"""Which proxy leads to the coordinator. httpx would read every proxy variable, and fail on one
that it cannot use even where that one does not apply."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx

from fedpm_client.link.failures import LinkError


def proxy_for(address: str) -> tuple[httpx.Proxy | None, str]:
    """The proxy if one applies, and advice for when the coordinator cannot be reached."""
    proxies = getproxies()
    scheme = next((scheme for scheme in ("https", "all") if proxies.get(scheme)), None)
    if scheme is None:
        return None, "Behind a proxy, set HTTPS_PROXY."
    if _is_exempt(address, proxies.get("no", "")):
        return None, "No proxy was used, since NO_PROXY covers that host."
    variable, url = f"{scheme.upper()}_PROXY", proxies[scheme]
    with suppress(ValueError, httpx.InvalidURL):
        proxy = httpx.Proxy(url if "://" in url else f"http://{url}")
        if proxy.url.scheme in ("http", "https"):
            return proxy, f"Check {variable}, and that this proxy allows CONNECT to that port."
    fault = f"{variable} does not name an HTTP proxy, which is the only kind that fedpm can use."
    # ALL_PROXY is often set for other programs.
    if scheme == "all":
        return None, f"No proxy was used: {fault} Set HTTPS_PROXY if you need one."
    raise LinkError(f"{fault} Correct it, or list the coordinator's host in NO_PROXY.")


def _is_exempt(address: str, no_proxy: str) -> bool:
    """An entry is `*`, a name, a domain, an IP address or a range of them."""
    host = urlsplit(f"//{address}").hostname or ""
    for entry in no_proxy.replace(",", " ").split():
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False):
                return True
        name = entry if entry == "*" else entry.rpartition("://")[2].removeprefix("*")
        if proxy_bypass_environment(address, {"no": name}):
            return True
    return False
