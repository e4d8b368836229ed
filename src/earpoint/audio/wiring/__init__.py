"""Checks that two channels really are a left and a right ear."""
