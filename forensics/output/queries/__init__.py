"""Questions put to a case: about one row, one path, or each session."""
