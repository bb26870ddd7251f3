"""Rules: what a rule file says, loading it, and matching events against it."""
