"""Keeping small matrix products to one thread."""

from threadpoolctl import threadpool_limits


def one_blas_thread() -> threadpool_limits:
    """Our products are too small to gain from threads, which on a busy machine slow them many times."""
    return threadpool_limits(1, "blas")
