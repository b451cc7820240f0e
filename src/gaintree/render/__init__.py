"""Output for people: terminal, Markdown, LaTeX, SVG and HTML."""
