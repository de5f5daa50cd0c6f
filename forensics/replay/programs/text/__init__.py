"""Programs that filter and edit text. They have little in common, so each module is a family of its own."""
