"""From a SOFA file to a head's responses at one elevation."""

from earpoint.audio.limits import pick_ears
from earpoint.heads.published import checked, runs_backwards
from earpoint.heads.responses import Responses
from earpoint.heads.rings import choose_ring
from earpoint.heads.sofa.container import Container, open_container
from earpoint.heads.sofa.geometry import source_directions
from earpoint.heads.sofa.taps import Selection, Storage, read_storage, read_taps
from earpoint.util.files import PathLike


def read_sofa(
    path: PathLike, channels: tuple[int, int] | None = None, *, elevation_deg: float = 0.0
) -> Responses:
    """Read one ring of directions from a SOFA file of head or binaural room responses.

    The first receiver is the left ear, whatever `ReceiverPosition` says. If the responses show
    that the azimuths run clockwise, they are turned around, with a warning.

    Parameters
    ----------
    channels
        The receivers that are the left and the right ear, from 1, where there are more than two.
    elevation_deg
        How far above the horizontal plane the ring lies. The nearest measured one, within 15°, is
        read, and the result states it.

    Returns
    -------
    Responses

    Examples
    --------
    >>> earpoint.read_sofa("head.sofa").azimuths_deg[:3]
    array([-90., -85., -80.])
    """
    with open_container(path) as sofa:
        storage = read_storage(sofa)
        ears = _ears(sofa, storage, channels)
        azimuths_deg, elevations_deg, distances = (
            values.ravel()
            for values in source_directions(sofa, storage.measurements, storage.emitters)
        )
        chosen, found_deg = choose_ring(
            sofa.name, azimuths_deg, elevations_deg, distances, elevation_deg
        )
        selection = Selection(*divmod(chosen, storage.emitters), ears)
        responses = Responses(azimuths_deg[chosen], *read_taps(sofa, storage, selection), found_deg)
        # Solvers differ in the sign of their phase, and a file does not say which it has.
        if storage.holds_spectra and runs_backwards(responses):
            taps, rate_hz = read_taps(sofa, storage, selection, conjugate=True)
            responses = Responses(azimuths_deg[chosen], taps, rate_hz, found_deg)
    return checked(sofa.name, responses, "its SourcePosition or ListenerView")


def _ears(sofa: Container, storage: Storage, channels: tuple[int, int] | None) -> tuple[int, int]:
    if storage.receivers != 2 and (channels is None or storage.receivers == 1):
        raise sofa.refusal(
            f"holds {sofa.text('SOFAConventions') or 'SOFA'} responses for {storage.receivers} "
            f"receiver{'s' * (storage.receivers > 1)}, not for two ears",
            "use a two-ear file"
            + ", or name the ears with `channels=(L, R)`" * (storage.receivers > 2),
        )
    return pick_ears(storage.receivers, channels, sofa.name)
