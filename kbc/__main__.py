"""For `python -m kbc`, and so for `torchrun -m kbc`."""

from kbc.commands import main

main()
