"""The interpreter of bash and zsh. `scripts.interpret_posix` is the way in."""
