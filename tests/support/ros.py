"""An environment in which `make test`'s own ROS is sourced, and talks on loopback only."""

import os
import sys
from pathlib import Path

from support.environment import require

PREFIX = Path(sys.prefix) / "ros"

# ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST would still listen on every interface.
_LOOPBACK = "<locator><udpv4><address>127.0.0.1</address></udpv4></locator>"
_PROFILE = f"""<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors><transport_descriptor>
    <transport_id>loopback</transport_id>
    <type>UDPv4</type>
    <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
  </transport_descriptor></transport_descriptors>
  <participant profile_name="loopback" is_default_profile="true"><rtps>
    <useBuiltinTransports>false</useBuiltinTransports>
    <userTransports><transport_id>loopback</transport_id></userTransports>
    <builtin>
      <metatrafficUnicastLocatorList>{_LOOPBACK}</metatrafficUnicastLocatorList>
      <initialPeersList>{_LOOPBACK}</initialPeersList>
    </builtin>
  </rtps></participant>
</profiles>"""


def with_ros(environment, folder):
    """Return the environment with ROS in it. `folder` takes its profile and its logs."""
    found = list(PREFIX.glob("lib/python*/site-packages/rclpy"))
    require(found, f"ROS is not in {PREFIX}; make test installs it on Linux")
    packages = found[0].parent
    (folder / "loopback.xml").write_text(_PROFILE)

    def extended(name, *paths):
        return os.pathsep.join(filter(None, [environment.get(name), *map(str, paths)]))

    return {
        **{name: value for name, value in environment.items() if not name.startswith("ROS_")},
        "PYTHONPATH": extended("PYTHONPATH", packages, Path(__file__).parents[1]),
        "LD_LIBRARY_PATH": extended("LD_LIBRARY_PATH", PREFIX / "lib", *packages.glob("*.libs")),
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "FASTDDS_DEFAULT_PROFILES_FILE": str(folder / "loopback.xml"),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # which leaves it to the profile
        "ROS_DOMAIN_ID": str(60 + os.getpid() % 40),
        "ROS_LOG_DIR": str(folder),
    }
