"""The tracker: small networks that follow tasks through the annotator's stored labels."""
