"""The model that reads requests for advice, and what people say that they need."""
