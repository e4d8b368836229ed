"""The node's parameters: its own, and every keyword of `listen` that ROS can express."""

from typing import Annotated, Any, TypedDict

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from earpoint.errors import EarpointError, warn
from earpoint.locating.listen import ListenOptions
from earpoint.util.options import Option, declared_options, settle_options


class NodeOptions(TypedDict, total=False):
    frame_id: Annotated[
        str, Option("the frame that turns with the head: x ahead, y left", default="head")
    ]
    yaw_joint: Annotated[str | None, Option("the joint of joint_states that is the head's yaw")]
    yaw_clockwise: Annotated[
        bool, Option("whether that joint's positive angles turn the head right", default=False)
    ]


class InputOptions(TypedDict, total=False):
    device: Annotated[str | None, Option("a capture device's number, name or part of a name")]
    model: Annotated[str | None, Option("the path of a model; by default, none is needed")]
    channels: Annotated[list[int] | None, Option("the left and right ear, from 1, as in [1, 2]")]
    record: Annotated[str | None, Option("a new .wav or .flac file in which to keep the audio")]


def read_parameters(node: Node) -> tuple[NodeOptions, dict[str, Any]]:
    """Declare the parameters, and return the node's own options and the keywords for `listen`.

    The node must have declared its overrides automatically, so that a mistyped one can be told.
    """
    own = declared_options(NodeOptions)
    known = own | declared_options(InputOptions) | declared_options(ListenOptions)
    for name in node.get_parameters_by_prefix(""):
        if name in known:
            node.undeclare_parameter(name)
        elif name not in ("use_sim_time", "start_type_description_service"):
            warn(f"no parameter is called {name}; there are {', '.join(known)}")
    given = {}
    for name, option in known.items():
        descriptor = ParameterDescriptor(
            description=option.help, read_only=True, dynamic_typing=True
        )
        value = node.declare_parameter(name, option.default, descriptor).value
        if value is not None and value != "":
            given[name] = _converted(name, option, value)
    return settle_options(NodeOptions, given), {n: v for n, v in given.items() if n not in own}


def _converted(name: str, option: Option, value: Any) -> Any:
    """ROS guesses a value's type from how it is written."""
    if option.value_type is str:
        return str(value)
    if option.value_type is bool and not isinstance(value, bool):
        raise EarpointError(f"`{name}` must be true or false; got {value!r}")
    if name == "channels":
        match value:
            case [int(left), int(right)]:
                return left, right
        raise EarpointError(f"`channels` must be two numbers, as in channels:=[1,2]; got {value!r}")
    return value
