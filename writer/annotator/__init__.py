"""The annotator: one encoder reads each message, and small networks read it among its neighbours."""
