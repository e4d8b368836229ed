import pytest
from support.osc import osc_receiver

from earpoint.errors import EarpointError
from earpoint.output.osc import OscSender
from earpoint.tracking.estimates import Estimate


def test_tracks_keep_their_objects_while_heard_and_silent_ones_give_theirs_up():
    frames = [{7: 30}, {}, {9: -60, 7: 31}, {9: -61}, {12: 180, 9: -62}]
    with osc_receiver() as receiver, OscSender(receiver.address) as sender:
        for time_s, frame in enumerate(frames):
            sender.send([Estimate(time_s, *item) for item in frame.items()] or [Estimate(time_s)])
        expected = [(1, 30), (2, -60), (1, 31), (2, -61), (1, 180), (2, -62)]
        assert receiver.messages() == [(f"/adm/obj/{n}/azim", value) for n, value in expected]


@pytest.mark.parametrize("destination", ["4001", "localhost", ":4001", "localhost:70000"])
def test_a_destination_needs_a_host_and_a_port(destination):
    with pytest.raises(EarpointError, match="HOST:PORT"):
        OscSender(destination)
