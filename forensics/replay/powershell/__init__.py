"""PowerShell 5.1 and 7. `scripts.interpret_powershell` is the way in."""
