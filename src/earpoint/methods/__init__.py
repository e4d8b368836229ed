"""The localization methods, behind one contract."""

__all__ = ["gcc"]
