"""Telling people: an outbox that records a reason for every decision, and one sender for each channel."""
