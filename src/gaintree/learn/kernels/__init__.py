"""The grower's inner loops. The glossary in docs/architecture.md has their words."""
