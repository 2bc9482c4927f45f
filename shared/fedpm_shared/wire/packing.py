"""Our protobuf messages as bytes, and inside one another."""

from google.protobuf.any_pb2 import Any
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

PROTOCOL = 2
MAX_MESSAGE_BYTES = 128 * 2**20


def decode[Kind: Proto](kind: type[Kind], data: bytes) -> Kind:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise ValueError(f"not a valid {kind.DESCRIPTOR.name}") from None


def pack(message: Proto) -> Any:
    packed = Any()
    packed.Pack(message, type_url_prefix="/", deterministic=True)
    return packed


def unpack[Kind: Proto](kind: type[Kind], packed: Any) -> Kind:
    """Raises ValueError for anything but a `kind`."""
    if packed.TypeName() != kind.DESCRIPTOR.full_name:
        raise ValueError(f"not a {kind.DESCRIPTOR.name}")
    return decode(kind, packed.value)
