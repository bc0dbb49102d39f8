"""What scripts/check-hardware runs. `stage` gathers its folder, and `__main__` does the rest."""
