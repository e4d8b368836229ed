"""From evidence to sources, confidence and tracks."""
