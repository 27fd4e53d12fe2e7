"""Read-only tools for agents, over the Model Context Protocol. Only `server` imports the SDK."""
