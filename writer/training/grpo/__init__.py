"""Reinforcement learning of the Writer, by group-relative policy optimisation. Start at `run.py`."""
