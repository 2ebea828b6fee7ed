"""``python -m gingham`` is the ``gingham`` command."""

from gingham._cli import main

if __name__ == "__main__":
    main()
