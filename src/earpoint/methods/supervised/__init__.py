"""What the papers' methods share: labelled examples, and the step from scores to density."""
