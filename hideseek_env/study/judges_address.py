"""Chooses the address to give to judges, who may be on other machines."""

import ipaddress
import socket
from collections.abc import Sequence
from contextlib import suppress

from starlette.datastructures import URL


def judges_address(opened: URL, host: str, public_names: Sequence[str]) -> URL:
    """`opened` is the address that the operator used, and `host` is the one that the server listens on.

    The result is on loopback only if no other machine can reach the server.
    """
    address = opened.replace(path="/study")
    if not is_local(opened.hostname or ""):
        return address
    if public_names:
        return address.replace(scheme="https", netloc=public_names[0])
    if ipaddress.ip_address(host).is_unspecified:
        host = _network_name()
    if is_local(host):
        return address
    return address.replace(hostname=f"[{host}]" if ":" in host else host)


def is_local(host: str) -> bool:
    """Whether the name or address leads every machine to itself."""
    with suppress(ValueError):
        return (address := ipaddress.ip_address(host)).is_loopback or address.is_unspecified
    return host == "localhost"


def _network_name() -> str:
    """This machine's address on its network if its name has one, as phones seldom know names."""
    name = socket.gethostname()
    with suppress(OSError):
        return next((each for each in socket.gethostbyname_ex(name)[2] if not is_local(each)), name)
    return name
