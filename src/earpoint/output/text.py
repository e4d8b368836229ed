"""Users' text, such as file names, made safe to show."""


def printable(text: str) -> str:
    """Spell out line breaks and terminal control codes, and leave the rest as typed."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
