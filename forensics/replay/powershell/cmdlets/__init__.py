"""The models of cmdlets and of .NET's types. `catalogue.py` names the first, and `../statics.py` the second."""
