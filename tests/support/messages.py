"""Reading what a command says on stderr."""

import os


def complaints(stderr):
    """Its lines, except those that only say what was assumed or why nothing was placed."""
    remarks = ": assumed ", ": sound is heard but gets no angle: "
    lines = os.fsdecode(stderr).splitlines()
    return [line for line in lines if not any(remark in line for remark in remarks)]
