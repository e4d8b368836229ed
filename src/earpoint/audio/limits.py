"""The audio that Earpoint accepts. The limits lie well beyond what recorders produce."""

from earpoint.errors import EarpointError

MIN_SAMPLE_RATE_HZ = 8_000
MAX_SAMPLE_RATE_HZ = 768_000
MAX_CHANNELS = 256

MAX_SAMPLES_IN_MEMORY = 2**29
"""For audio that is read whole, such as a calibration take: 93 minutes of 48 kHz stereo."""


def check_sample_rate(rate_hz: float, name: str) -> None:
    """Refuse a rate outside the limits, naming the input that has it."""
    if not MIN_SAMPLE_RATE_HZ <= rate_hz <= MAX_SAMPLE_RATE_HZ:
        raise EarpointError(
            f"{name}: a sample rate of {rate_hz:.10g} Hz is outside the limits; "
            f"use audio sampled at {MIN_SAMPLE_RATE_HZ} to {MAX_SAMPLE_RATE_HZ} Hz"
        )


def check_channel_count(n_channels: int, name: str) -> None:
    """Refuse more channels than the limit, naming the input that has them."""
    if n_channels > MAX_CHANNELS:
        raise EarpointError(
            f"{name}: {n_channels} channels are over the limit of {MAX_CHANNELS}; "
            "export the two ears on their own"
        )
