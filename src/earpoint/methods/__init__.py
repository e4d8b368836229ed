"""The localization methods, behind one contract."""
