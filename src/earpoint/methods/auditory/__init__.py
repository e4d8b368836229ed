"""Koshkina & Bouse: the auditory model's output, its features, and their classifiers."""
