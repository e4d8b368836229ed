"""Running a model on streams, files and batches."""
