"""Advice: a short profile of the people concerned, built for one question and never stored."""
