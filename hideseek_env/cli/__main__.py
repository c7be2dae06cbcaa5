"""Lets `python -m hideseek_env.cli` run the `hideseek` command."""

from hideseek_env.cli import main

if __name__ == "__main__":
    main()
