"""Output for programs: rules, SQL, Python and ONNX."""
