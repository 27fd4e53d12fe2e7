"""The `/sayso` commands. Platforms build their own command interfaces from `dispatch.COMMANDS`."""
