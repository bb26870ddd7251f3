"""From matches to alerts: pairs, thresholds and groups decide what is a hit, and hits open and count alerts."""
