"""Our protobuf messages as bytes, and inside one another."""

from typing import TypeVar

from google.protobuf.any_pb2 import Any
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

PROTOCOL = 1
MAX_MESSAGE_BYTES = 128 * 2**20

ProtoT = TypeVar("ProtoT", bound=Proto)


def decode(kind: type[ProtoT], data: bytes) -> ProtoT:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise ValueError(f"not a valid {kind.DESCRIPTOR.name}") from None


def pack(message: Proto) -> Any:
    packed = Any()
    packed.Pack(message, type_url_prefix="/", deterministic=True)
    return packed


def unpack(kind: type[ProtoT], packed: Any) -> ProtoT:
    """Raises ValueError for anything but a `kind`."""
    if packed.TypeName() != kind.DESCRIPTOR.full_name:
        raise ValueError(f"not a {kind.DESCRIPTOR.name}")
    return decode(kind, packed.value)
