"""The search for strategy parameters: `golazo optimize`."""
