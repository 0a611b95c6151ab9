"""The pre-match checks of `golazo doctor`."""
