"""Run kbc from a checkout: uv run cli.py --help"""

from kbc.commands import main

if __name__ == "__main__":
    main()
