"""Tables, their readers and column typing."""
