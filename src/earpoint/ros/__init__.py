"""The ROS 2 node. Only `earpoint ros` imports it, and only it imports ROS."""

__all__: list[str] = []  # Private.
