"""The loop from a segment to records: build a job, hand it to a Writer, check and apply its actions."""
