"""Accuracy suites for the `earpoint` command; docs/scorecard.md describes them.

Nothing here imports the package, so a fault in its renderer or its SOFA reader cannot hide a fault
in its answers. The order of random draws fixes the clips: changing it changes every figure.
"""
