"""Entry point for `python -m dbayes.experiment.cli`, for environments in which `dbayes` is not on PATH."""

from dbayes.experiment.cli import main

if __name__ == "__main__":
    main()
