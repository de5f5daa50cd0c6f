"""The standard library of JavaScript, as tables of functions. A member that is not listed is unknown."""
