"""The 3D simulation league: its monitor protocol in the SimSpark and RSMP dialects, live and from logs."""
