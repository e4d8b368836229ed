"""From a head's responses, or labelled recordings, to a model."""
