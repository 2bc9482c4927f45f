"""Putting our protobuf messages into Flower's, and taking them out again."""

from typing import TYPE_CHECKING, TypeVar

from google.protobuf.any_pb2 import Any
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

if TYPE_CHECKING:
    from fedpm_shared.flower import Message, RecordDict

PROTOCOL = 1
MAX_MESSAGE_BYTES = 128 * 2**20

ProtoT = TypeVar("ProtoT", bound=Proto)


def wrap(data: bytes) -> "RecordDict":
    from fedpm_shared.flower import ConfigRecord, RecordDict

    # One record, because Flower moves each in an HTTP request of its own.
    return RecordDict({"fedpm": ConfigRecord({"body": data})})


def unwrap(message: "Message") -> bytes:
    """Raises ValueError for a message that is not ours."""
    record = message.content.config_records.get("fedpm")
    data = record and record.get("body")
    if not isinstance(data, bytes) or len(data) > MAX_MESSAGE_BYTES:
        raise ValueError("the message is too large, or has no body")
    return data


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
