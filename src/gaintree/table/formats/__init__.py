"""One reader a file format. Each gives a RawTable, and leaves column typing to others."""
