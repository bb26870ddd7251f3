"""Tools for those who write rules: tests, replay, explanations and warnings."""
