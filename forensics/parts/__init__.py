"""A large history, analysed in parts: side by side, in little memory, and once."""
