"""`python -m gaintree`."""

from gaintree.cli import main

if __name__ == "__main__":
    main()
