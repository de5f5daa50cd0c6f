"""The wording and layout of the reports and of what the commands print."""
