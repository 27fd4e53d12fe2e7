"""System 1: the verbatim messages, their channels and their authors."""
