"""One module per command, each with a Typer `app`. Slow imports are lazy, so that --help starts quickly."""
