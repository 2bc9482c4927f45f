"""Putting our bytes into Flower's messages, and taking them out again."""

from fedpm_shared.flower import ConfigRecord, Message, RecordDict
from fedpm_shared.wire.packing import MAX_MESSAGE_BYTES


def wrap(data: bytes) -> RecordDict:
    # One record, because Flower moves each in an HTTP request of its own.
    return RecordDict({"fedpm": ConfigRecord({"body": data})})


def unwrap(message: Message) -> bytes:
    """Raises ValueError for a message that is not ours."""
    record = message.content.config_records.get("fedpm")
    data = record and record.get("body")
    if not isinstance(data, bytes) or len(data) > MAX_MESSAGE_BYTES:
        raise ValueError("the message is too large, or has no body")
    return data
