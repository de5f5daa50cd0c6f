from tests.git.machine import machine

__all__ = ["machine"]
