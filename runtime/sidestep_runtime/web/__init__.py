"""Programs that serve HTTP: noticing their port, and sending them requests."""
