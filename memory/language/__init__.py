"""Words, sentences and dates. It reads no store."""
