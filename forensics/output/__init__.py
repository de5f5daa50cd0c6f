"""The case folder: masking, tables, the timeline and the reports."""
