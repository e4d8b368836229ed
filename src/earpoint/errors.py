"""The errors and warnings that Earpoint raises about its input."""


class EarpointError(ValueError):
    """Input that Earpoint cannot use. The message is one line: the file, the cause, the cure."""


class EarpointWarning(UserWarning):
    """Input that was used, but that its owner should know more about."""
