"""All that depends on the system: memory, threads, devices, locks and processes."""
