"""The command line. `app.py` declares the commands and their options; the other modules implement them."""

from dbayes.experiment.cli.entry import main

__all__ = ["main"]
