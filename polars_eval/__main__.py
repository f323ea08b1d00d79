"""Run the command line as `python -m polars_eval`."""

from polars_eval._cli import main

if __name__ == "__main__":
    main()
