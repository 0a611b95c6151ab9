"""`log report`: one HTML page on a team over many logs."""
