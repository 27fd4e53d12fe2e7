"""The small trained encoders, which run on onnxruntime with no language model."""
