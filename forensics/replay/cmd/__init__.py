"""The interpreter of cmd's command lines and batch files. `scripts.interpret_cmd` is the way in."""
