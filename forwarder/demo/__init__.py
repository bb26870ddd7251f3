"""Made-up traffic, for `forwarder demo`, the benchmark and tests."""
