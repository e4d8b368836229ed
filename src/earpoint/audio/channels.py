"""Which channels are the ears."""

from earpoint.audio.limits import check_channel_count
from earpoint.errors import EarpointError


def pick_ears(n_channels: int, channels: tuple[int, int] | None, name: str) -> tuple[int, int]:
    """Return the indices, from 0, of the left and the right ear.

    Parameters
    ----------
    n_channels
        How many channels the input has.
    channels
        The user's choice, left ear first, numbered from 1. Only two-channel input may go without.
    name
        The input, for messages.
    """
    check_channel_count(n_channels, name)
    if n_channels < 2:
        raise EarpointError(
            f"{name}: is mono, and a direction takes two channels; record both ears, "
            "or locate two mono files with --pair LEFT RIGHT"
        )
    if channels is None:
        if n_channels > 2:
            raise EarpointError(
                f"{name}: has {n_channels} channels; say which are the left and right ear, "
                "as in --channels 1,2"
            )
        return 0, 1
    left, right = channels
    if left == right or not (1 <= left <= n_channels and 1 <= right <= n_channels):
        raise EarpointError(
            f"{name}: channels {left},{right} cannot be the ears; "
            f"choose two different channels from 1 to {n_channels}"
        )
    return left - 1, right - 1
