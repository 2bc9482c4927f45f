"""A job's settings as JSON, whichever kind it is."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.training import TrainSettings

AnySettings = DiscoverSettings | TrainSettings

_ANY: TypeAdapter[AnySettings] = TypeAdapter(Annotated[AnySettings, Field(discriminator="kind")])


def settings_from_json(text: str | bytes) -> AnySettings:
    return _ANY.validate_json(text)
