"""Linear interpolation for the rating kernels."""

from golazo.model.jit import subkernel


@subkernel
def normalize_clamped(value: float, zero_at: float, one_at: float) -> float:
    """Map `value` linearly from [`zero_at`, `one_at`] to [0, 1], and clamp it. Either bound may be larger."""
    return min(1.0, max(0.0, (value - zero_at) / (one_at - zero_at)))
