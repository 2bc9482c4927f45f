"""Every head, by the name that a model's file gives it."""

from fedpm_client.prediction.heads.head import Head
from fedpm_client.prediction.heads.median_time import MedianTime
from fedpm_client.prediction.heads.next_activity import NextActivity
from fedpm_shared.prediction.architecture import NEXT_ACTIVITY, NEXT_TIME, REMAINING_TIME

HEADS: dict[str, Head] = {
    NEXT_ACTIVITY: NextActivity(),
    NEXT_TIME: MedianTime(NEXT_TIME, to_end=False),
    REMAINING_TIME: MedianTime(REMAINING_TIME, to_end=True),
}
