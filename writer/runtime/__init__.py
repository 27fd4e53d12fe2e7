"""Running a language model, in llama.cpp or behind an endpoint."""
