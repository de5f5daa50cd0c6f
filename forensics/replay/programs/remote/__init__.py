"""Programs that reach beyond this machine's files: the network, clouds, databases and the system's own services."""
