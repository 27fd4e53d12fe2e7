"""The `/sayso` commands. Platforms build their own command interfaces from `catalogue.COMMANDS`."""
