"""The experiment of Ben-Reuven & Singer, "Discriminative Binaural Sound Localization"."""

from earpoint.papers.ben_reuven_singer.corpus import read_speakers
from earpoint.papers.ben_reuven_singer.experiment import reproduce

__all__ = ["read_speakers", "reproduce"]
