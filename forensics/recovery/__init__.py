"""Where the bytes of lost files survive, and bringing them back."""
