"""Which addresses are on the public internet. Nothing here opens a connection."""

import ipaddress
import socket
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_network

from contextsite.errors import Forbidden, Unavailable

Resolver = Callable[[str], Sequence[str]]
PRIVATE = "That address is private or local, so it is not read."
_LOCAL_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".localdomain")
_UNICAST, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Python counts these as global, or some versions do: protocol ranges, tunnels, and Azure's host service.
_ALSO_PRIVATE = [ip_network(net) for net in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2002::/16")]


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:
        return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
    if isinstance(address, IPv6Address) and address not in _UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _ALSO_PRIVATE)


def _literal(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        try:
            return IPv4Address(socket.inet_aton(host))  # Octal, hexadecimal, short and single-number spellings.
        except (OSError, ValueError):
            return None


def public_addresses(host: str, resolver: Resolver) -> list[str]:
    """Where to connect, IPv4 first. A name with even one private address is refused."""
    host = host.lower().rstrip(".")
    if literal := _literal(host):
        found = [literal]
    elif "." not in host or host.endswith(_LOCAL_NAMES):
        raise Forbidden(PRIVATE)
    else:
        try:
            found = [ipaddress.ip_address(address) for address in resolver(host)]
        except (OSError, ValueError):
            found = []
    if not found:
        raise Unavailable("That site's name was not found.")
    if not all(map(is_public, found)):
        raise Forbidden(PRIVATE)
    return [str(address) for address in sorted(dict.fromkeys(found), key=lambda address: address.version)]
