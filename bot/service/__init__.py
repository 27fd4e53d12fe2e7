"""The running bot: starting, stopping, background work and monitoring."""
