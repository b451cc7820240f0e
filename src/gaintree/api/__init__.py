"""The functions and result types that `import gaintree` offers."""
