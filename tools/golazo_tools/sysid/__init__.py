"""Motor identification and tuning: capture, fit, tune, validate and report. See docs/tuning.md."""
