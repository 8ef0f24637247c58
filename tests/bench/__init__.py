"""The benchmark behind docs/performance.md. scripts/bench runs it."""
