class LabError(Exception):
    """A fault that the person at the command line can put right."""
