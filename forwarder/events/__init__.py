"""From records to events: naming, common fields and masking, all driven by the agents' data files."""
