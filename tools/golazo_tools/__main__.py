"""`python -m golazo_tools` is the `golazo` command."""

from golazo_tools.cli.main import main

main()
