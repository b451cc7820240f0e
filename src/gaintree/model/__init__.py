"""Trees and forests, prediction and the model file."""
