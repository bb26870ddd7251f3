"""Alerts and SIEM forwarding for the OpenTelemetry logs of AI coding agents."""
