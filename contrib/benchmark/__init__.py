"""The benchmark behind docs/performance.md. It needs Linux, two cores, and a checkout in which `make test` has run."""
