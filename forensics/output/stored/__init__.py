"""A case as it lies on the disk: masked, written, checked and read back."""
