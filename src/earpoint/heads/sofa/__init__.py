"""SOFA (AES69) files as they exist in the wild."""

from earpoint.heads.sofa.container import is_sofa, refuse_other_formats
from earpoint.heads.sofa.reader import read_sofa

__all__ = ["is_sofa", "read_sofa", "refuse_other_formats"]
